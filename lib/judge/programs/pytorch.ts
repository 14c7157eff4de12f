import type { Program } from './program';

export const pytorch: Program = {
  name: 'PyTorch and CUDA',
  prefixes: [
    {
      pattern: /^\[rank(?<rank>\d{1,6})\]: ?/,
      examples: [['[rank12]: Traceback (most recent call last):', { rank: '12' }]],
    },
  ],
  signatures: [
    {
      // PyTorch goes on without GPUs, and the program fails later in other words.
      role: 'root',
      cause: 'gpu-fault',
      pattern: /Warning: CUDA initialization: (?:.{0,200}Error 80[234]: |CUDA unknown error|CUDA driver initialization failed)/,
      examples: [
        'UserWarning: CUDA initialization: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized',
      ],
    },
    {
      role: 'harmless',
      pattern:
        /\b(?:User|Future|Deprecation|Runtime)Warning: |Warning: CUDA warning: |^Compile with `TORCH_USE_CUDA_DSA`|^CUDA kernel errors might be/,
      examples: ['UserWarning: CUDA out of memory.'],
    },
    {
      role: 'caught',
      pattern: /microbatch size will be decreased|Batch size \d+ failed, trying|[Ss]kipping (?:this |the )?batch/,
      examples: [
        'CUDA out of memory detected. Train microbatch size will be decreased from 8 -> 4.',
        'Batch size 64 failed, trying batch size 32',
      ],
    },
    {
      role: 'root',
      cause: 'program-error',
      pattern: /Tried to allocate more than 1EB/,
      examples: ['torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory.'],
    },
    {
      role: 'root',
      cause: 'gpu-out-of-memory',
      pattern:
        /(?:CUDA|HIP|XPU|NPU) out of memory|(?:CUDA|[Cc]uda|HIP) (?:runtime )?(?:[Ee]rror|ERROR)(?: ?\(\d{1,3}\))? ?[:,] [Oo]ut of memory|CU(?:BLAS|DNN)_STATUS_ALLOC_FAILED|Cuda failure (?:2 )?'out of memory'|torch\.(?:cuda\.)?OutOfMemoryError|\[CUDA\]: out of memory|cudaErrorMemoryAllocation/,
      examples: [
        'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 15.66 GiB. GPU 0 has a total capacity of 79.19 GiB',
        'RuntimeError: CUDA error: out of memory',
        'RuntimeError: CUDA Error: out of memory at cumem_allocator.cpp:62',
        'RuntimeError: cuda runtime error (2) : out of memory',
        'RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`',
      ],
    },
    {
      role: 'root',
      cause: 'gpu-fault',
      pattern:
        /uncorrectable (?:ECC|NVLink) error|CUDA_ERROR_(?:ECC|NVLINK)_UNCORRECTABLE|CUDA error: (?:unspecified launch failure|unknown error|(?:all )?CUDA-capable device.{0,20} busy or unavailable|Invalid access of peer GPU memory)|HW Exception by GPU|GPU (?:is lost|has fallen off the bus)|\bXid \(PCI|No CUDA GPUs are available|no CUDA-capable device is detected|NVIDIA driver on your system is too old|Found no NVIDIA driver|CUDA driver (?:version is insufficient|initialization failed)|Error 80[23]: system|system not yet initialized|nvml\w{1,40}\(\) failed/,
      examples: [
        'RuntimeError: CUDA error: uncorrectable ECC error encountered',
        '[PG ID 0 PG GUID 0(default_pg) Rank 3] Process group watchdog thread terminated with exception: CUDA error: unspecified launch failure',
        'RuntimeError: No CUDA GPUs are available',
        'RuntimeError: The NVIDIA driver on your system is too old (found version 11040).',
      ],
    },
    {
      role: 'root',
      cause: 'program-error',
      pattern: /CUDA error: (?:an illegal|device-side assert triggered|misaligned address|invalid |no kernel image)/,
      examples: [
        'torch.AcceleratorError: CUDA error: an illegal memory access was encountered',
        'RuntimeError: CUDA error: device-side assert triggered',
      ],
    },
    {
      role: 'root',
      cause: 'shared-memory',
      pattern:
        /unable to (?:allocate shared memory|write to file <\/torch_|open shared memory object.{0,100}No space)|insufficient shared memory|DataLoader worker \(pid \d+\) is killed by signal: Bus error/,
      examples: [
        'RuntimeError: unable to allocate shared memory(shm) for file </torch_27604_3057421351_0>: No space left on device (28)',
        'RuntimeError: unable to write to file </torch_18693_1954506624>: No space left on device (28)',
        'ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).',
        'RuntimeError: DataLoader worker (pid 212) is killed by signal: Bus error.',
      ],
    },
    {
      role: 'root',
      cause: 'killed',
      pattern: /DataLoader worker \(pid \d+\) is killed by signal: Killed/,
      examples: ['RuntimeError: DataLoader worker (pid 412) is killed by signal: Killed.'],
    },
    {
      // It is what a rank says when its launcher stops it.
      role: 'bystander',
      pattern: /DataLoader worker \(pid \d+\) is killed by signal: Terminated/,
      examples: ['RuntimeError: DataLoader worker (pid 412) is killed by signal: Terminated.'],
    },
    {
      role: 'root',
      cause: 'crashed',
      pattern: /DataLoader worker \(pid \d+\) is killed by signal: |Unexpected segmentation fault encountered in worker/,
      examples: ['RuntimeError: DataLoader worker (pid 412) is killed by signal: Segmentation fault.'],
    },
    {
      role: 'root',
      cause: 'out-of-memory',
      pattern: /DefaultCPUAllocator: (?:can't allocate|not enough) memory|unable to mmap \d+ bytes.{0,200}Cannot allocate memory/,
      examples: [
        "RuntimeError: [enforce fail at alloc_cpu.cpp:127] err == 0. DefaultCPUAllocator: can't allocate memory: you tried to allocate 4000000000000 bytes.",
      ],
    },
    {
      role: 'root',
      cause: 'disk-full',
      pattern: /PytorchStreamWriter failed writing file|inline_container\.cc:\d+\] \. unexpected pos/,
      examples: ['RuntimeError: [enforce fail at inline_container.cc:672] . unexpected pos 704 vs 598'],
    },
    {
      role: 'exit',
      pattern: /ProcessExitedException: process \d+ terminated with (?:signal (?<signal>SIG[A-Z]+)|exit code (?<code>\d+))/,
      examples: ['torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGKILL'],
    },
    {
      // Every rank raises it, and quotes the errors of those that failed.
      role: 'bystander',
      pattern: /CheckpointException ranks:/,
      examples: ['torch.distributed.checkpoint.api.CheckpointException: CheckpointException ranks:dict_keys([11])'],
    },
    {
      role: 'wrapper',
      pattern: /Caught \w+ in (?:DataLoader worker process|pin memory thread|replica) |ProcessRaisedException:/,
      examples: ['ValueError: Caught ValueError in DataLoader worker process 0.'],
    },
    {
      role: 'reason',
      pattern: /thread: \[\d+,\d+,\d+\] Assertion /,
      explains: /device-side assert triggered|CUBLAS_STATUS_|CUDNN_STATUS_/,
      examples: [
        'Indexing.cu:1289: indexSelectLargeIndex: block: [5,0,0], thread: [0,0,0] Assertion `srcIndex < srcSelectDimSize` failed.',
      ],
    },
  ],
  advice: [
    {
      pattern: /Tried to allocate more than 1EB/,
      nextStep:
        'That size is garbage, so more memory does not help. It usually comes from a broken collective: check that all ranks make the same calls in the same order.',
      examples: ['CUDA out of memory. Tried to allocate more than 1EB memory.'],
    },
    {
      pattern: /Assertion `.{0,120}(?:index out of bounds|srcIndex < srcSelectDimSize)/,
      nextStep:
        'An index is outside its tensor. Compare the token ids and positions in the data with the sizes of the embeddings.',
      examples: ['Assertion `srcIndex < srcSelectDimSize` failed.'],
    },
    {
      pattern: /Assertion `.{0,40}t < n_classes/,
      nextStep: "A label is outside the model's classes. Compare the labels in the data with the size of the output.",
      examples: ['Assertion `t >= 0 && t < n_classes` failed.'],
    },
    {
      pattern: /device-side assert triggered|an illegal (?:memory access|instruction)|misaligned address/,
      nextStep:
        'Run it again with CUDA_LAUNCH_BLOCKING=1 to see which call fails. If it fails only on this node, suspect its GPU.',
      examples: ['RuntimeError: CUDA error: an illegal memory access was encountered'],
    },
    {
      pattern: /invalid device ordinal/,
      nextStep: 'A rank asked for a GPU that the pod does not have. Start as many processes in each pod as it has GPUs.',
      examples: ['RuntimeError: CUDA error: invalid device ordinal'],
    },
    {
      pattern: /no kernel image is available/,
      nextStep: 'Use an image whose PyTorch and extensions are built for this model of GPU.',
      examples: ['CUDA error: no kernel image is available for execution on the device'],
    },
    {
      pattern: /driver on your system is too old|driver version is insufficient|Error 80[34]: /,
      causes: ['gpu-fault', 'program-error'],
      nextStep: "The image's CUDA does not fit the node's driver. Use an image with an older CUDA, or update the driver.",
      examples: ['RuntimeError: The NVIDIA driver on your system is too old (found version 11040).'],
    },
    {
      pattern: /system not yet initialized/,
      causes: ['gpu-fault'],
      nextStep: "Check that NVIDIA's fabric manager runs on that node. Run the job again on another node.",
      examples: ['Error 802: system not yet initialized'],
    },
    {
      pattern: /No CUDA GPUs are available|no CUDA-capable device|Found no NVIDIA driver/,
      causes: ['gpu-fault'],
      nextStep: 'Check that the pod asks for a GPU, that CUDA_VISIBLE_DEVICES does not hide it, and the driver on that node.',
      examples: ['RuntimeError: No CUDA GPUs are available'],
    },
    {
      pattern: /parameters that were not used in producing/,
      nextStep:
        'Pass `find_unused_parameters=True` to DistributedDataParallel, or freeze the parameters that the loss does not use.',
      examples: ['This error indicates that your module has parameters that were not used in producing loss.'],
    },
    {
      pattern: /Detected mismatch between collectives|Mismatched [A-Za-z]{1,20} tensor shapes/,
      nextStep:
        'Make every rank call the same collectives in the same order, with the same shapes. Look for a branch on the rank or the data.',
      examples: [
        'RuntimeError: Detected mismatch between collectives on ranks.',
        'Mismatched ALLREDUCE tensor shapes: One rank sent',
      ],
    },
    {
      pattern: /file is corrupted|failed finding central directory|deserializing header|pickle data was truncated/,
      nextStep: 'The file is damaged or was not written to its end. Use an earlier checkpoint, or fetch the file again.',
      examples: ['RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory'],
    },
    {
      pattern: /Error\(s\) in loading state_dict/,
      nextStep: 'The checkpoint does not fit the model. Use the configuration that it was saved with.',
      examples: ['RuntimeError: Error(s) in loading state_dict for Net:'],
    },
    {
      pattern: /environment variable \w{1,20} expected, but not set|KeyError: '(?:LOCAL_RANK|RANK|WORLD_SIZE|MASTER_ADDR)'/,
      nextStep: 'Start the program with torchrun, which sets that variable.',
      examples: ["KeyError: 'LOCAL_RANK'"],
    },
    {
      pattern: /unrecognized arguments: --local.rank/,
      nextStep: 'Start the program with torchrun, and read LOCAL_RANK from the environment.',
      examples: ['train.py: error: unrecognized arguments: --local-rank=0'],
    },
  ],
  noise: [
    'Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.',
    'UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).',
  ],
};
