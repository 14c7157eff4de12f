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
      role: 'harmless',
      pattern: /\b(?:User|Future|Deprecation|Runtime)Warning: /,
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
      cause: 'gpu-out-of-memory',
      pattern:
        /(?:CUDA|HIP|XPU|NPU) out of memory|(?:CUDA|HIP) error: out of memory|CU(?:BLAS|DNN)_STATUS_ALLOC_FAILED|Cuda failure (?:2 )?'out of memory'|torch\.(?:cuda\.)?OutOfMemoryError|\[CUDA\]: out of memory|cudaErrorMemoryAllocation/,
      examples: [
        'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 15.66 GiB. GPU 0 has a total capacity of 79.19 GiB',
        'RuntimeError: CUDA error: out of memory',
        'RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`',
      ],
    },
    {
      role: 'root',
      cause: 'gpu-fault',
      pattern:
        /uncorrectable (?:ECC|NVLink) error|CUDA_ERROR_(?:ECC|NVLINK)_UNCORRECTABLE|CUDA error: (?:unspecified launch failure|unknown error|(?:all )?CUDA-capable device.{0,20} busy or unavailable|Invalid access of peer GPU memory)|GPU (?:is lost|has fallen off the bus)|\bXid \(PCI|No CUDA GPUs are available|no CUDA-capable device is detected|NVIDIA driver on your system is too old|Found no NVIDIA driver|CUDA driver (?:version is insufficient|initialization failed)|Error 80[23]: system/,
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
      role: 'wrapper',
      pattern: /Caught \w+ in (?:DataLoader worker process|pin memory thread|replica) |ProcessRaisedException:/,
      examples: ['ValueError: Caught ValueError in DataLoader worker process 0.'],
    },
  ],
  noise: [
    'Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.',
    'UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).',
  ],
};
