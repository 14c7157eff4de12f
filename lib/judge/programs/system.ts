import type { Program } from './program';

/** The same errors come from any language, inside any exception. */
export const system: Program = {
  name: 'Storage, the network and the image',
  prefixes: [
    {
      // Whatever a launcher that no table knows puts before PyTorch's own prefix.
      pattern: /^(?=\S)(?:(?!Error|Exception)[^|]){1,80}? (?=\[(?:rank|default)\d{1,6}\]:)/,
      examples: [['i.pretrain/0 [default3]:[rank19]: Traceback (most recent call last):', { pid: '3', rank: '19' }]],
    },
  ],
  advice: [
    {
      pattern: /Input\/output error|Stale (?:NFS )?file handle|Transport endpoint is not connected/,
      nextStep: 'The storage failed. Check that volume and its driver on that node, then resume from the last checkpoint.',
      examples: ['OSError: [Errno 5] Input/output error', 'OSError: [Errno 116] Stale file handle'],
    },
    {
      pattern: /Read-only file system/,
      nextStep: 'Write to a writable volume. Check readOnly on the mount, and readOnlyRootFilesystem.',
      examples: ["OSError: [Errno 30] Read-only file system: '/data/out'"],
    },
    {
      pattern: /\[Errno 13\] Permission denied|[\w'’]: [Pp]ermission denied(?! \(|,)/,
      nextStep: "Let the pod's user use that path: check runAsUser and fsGroup against the volume's owner.",
      examples: ["PermissionError: [Errno 13] Permission denied: '/.cache'"],
    },
    {
      pattern: /getpwuid\(\): uid not found/,
      nextStep:
        "The pod's user has no name in the image. Add it to /etc/passwd. For PyTorch, the variables USER and HOME are enough.",
      examples: ["KeyError: 'getpwuid(): uid not found: 1000670000'"],
    },
    {
      pattern: /Too many open files|received 0 items of ancdata/,
      nextStep: 'Raise the limit on open files (`ulimit -n`), or use fewer data loader workers.',
      examples: ['OSError: [Errno 24] Too many open files'],
    },
    {
      pattern:
        /pthread_create(?:\(\))? failed|can't start new thread|Thread creation failed|fork: (?:retry: )?Resource temporarily/,
      nextStep:
        "It could not start a thread or a process. Start fewer (OMP_NUM_THREADS), or check the limits on them (`ulimit -u`, the kubelet's podPidsLimit) and on memory.",
      examples: ["RuntimeError: can't start new thread", 'Thread creation via pthread_create() failed.'],
    },
    {
      pattern: /[Aa]ddress already in use|EADDRINUSE/,
      causes: ['program-error', 'rendezvous'],
      nextStep: 'Another process has the port. Choose another, and check for hostNetwork or a second launcher in the pod.',
      examples: ['The server socket has failed to listen on any local network address. name: EADDRINUSE'],
    },
    {
      pattern: /exec format error/,
      nextStep: "Build the image for the node's architecture. A script needs a first line such as `#!/bin/sh`.",
      examples: ['exec /app/run.sh: exec format error'],
    },
    {
      pattern:
        /executable file not found|unable to find the specified executable|: (?:command )?not found$|\bmake: [\w+-]{1,60}: (?:No such file|Command not found)/,
      nextStep: "Correct the command, or install it in the image and put it on the container's PATH.",
      examples: [
        'exec: "torchrun": executable file not found in $PATH',
        'bash: line 1: deepspeed: command not found',
        'make: python3-config: No such file or directory',
      ],
    },
    {
      pattern: /ld: cannot find -l|fatal error: \S{1,200}\.(?:h|hpp|cuh): No such file/,
      nextStep: "A build in the pod cannot find that library or header. Put it in the image, and on the compiler's search path.",
      examples: ['/usr/bin/ld: cannot find -lcurand', 'main.c:1:10: fatal error: Python.h: No such file or directory'],
    },
    {
      pattern: /torch_extensions\/\S{1,200}: cannot open shared/,
      nextStep:
        "PyTorch builds that extension when the job starts, and the build left no file. Look for the compiler's error in the logs.",
      examples: ['ImportError: /root/.cache/torch_extensions/py311_cu124/cpu_adam/cpu_adam.so: cannot open shared object file'],
    },
    {
      pattern: /cannot open shared object file|undefined symbol: |version `(?:GLIBC|CXXABI)/,
      nextStep: 'Install that library in the image, in the version that the program was built for, and check LD_LIBRARY_PATH.',
      examples: ['ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory'],
    },
    {
      pattern: /No module named /,
      nextStep: 'Install that module in the image, or correct PYTHONPATH.',
      examples: ["ModuleNotFoundError: No module named 'flash_attn'"],
    },
    {
      pattern: /ExpiredToken|(?:provided token has|token included in the request is) expired/,
      nextStep:
        "The credentials expired. Use ones that renew themselves, such as a service account's role, or that outlast the job.",
      examples: ['ClientError: An error occurred (ExpiredToken) when calling the GetObject operation'],
    },
    {
      pattern: /GatedRepoError|gated repo|40[13] Client Error|NoCredentialsError|AccessDenied|DefaultCredentialsError/,
      nextStep: 'Give the pod a token or credentials that may read it.',
      examples: ['OSError: You are trying to access a gated repo.'],
    },
    {
      pattern: /429 Client Error|\(SlowDown\)/,
      nextStep: 'The server limits requests. Download the files once to a shared volume, and read them from there.',
      examples: ['HfHubHTTPError: 429 Client Error: Too Many Requests for url'],
    },
    {
      pattern: /Temporary failure in name resolution|NameResolutionError|couldn't connect to 'https|urlopen error/,
      nextStep: 'Check that the pod can resolve and reach that address: DNS, network policies and proxies.',
      examples: ['urllib.error.URLError: <urlopen error [Errno -3] Temporary failure in name resolution>'],
    },
    {
      pattern: /FileNotFoundError|can't open file |No such file or directory/,
      nextStep: 'Check that the path exists in that pod, and that its volume is mounted there.',
      examples: ["FileNotFoundError: [Errno 2] No such file or directory: '/data/train.json'"],
    },
  ],
};
