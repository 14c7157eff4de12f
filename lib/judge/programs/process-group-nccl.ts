import type { Program } from './program';

export const processGroupNccl: Program = {
  name: "PyTorch's NCCL watchdog",
  signatures: [
    {
      role: 'timeout',
      pattern: /Watchdog caught collective operation timeout/,
      examples: [
        '[Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1547, OpType=ALLREDUCE) ran for 600015 milliseconds before timing out.',
      ],
    },
    {
      role: 'bystander',
      pattern:
        /(?:\[PG (?:ID )?(?<group>\d+) .{0,300}?)?[Ll]ast enqueued (?:NCCL )?work: (?<enqueued>-?\d+), last completed (?:NCCL )?work: (?<completed>-?\d+)/,
      examples: [
        '[PG ID 0 PG GUID 0(default_pg) Rank 2]  failure detected by watchdog at work sequence id: 1547 PG status: last enqueued work: 1547, last completed work: 1546',
        '[PG 1 Rank 1] Timeout at NCCL work: 9371, last enqueued NCCL work: 9384, last completed NCCL work: 9370.',
        '[PG ID 0 PG GUID 0(default_pg) Rank 4] Received a dump signal due to a collective timeout from  rank 3 and we will try our best to dump the debug info. Last enqueued NCCL work: 12, last completed NCCL work: 12.',
      ],
    },
    {
      role: 'bystander',
      pattern:
        /Observed flight recorder dump signal|watchdog got stuck for \d+ seconds|Terminating the process after attempting to dump|Heartbeat monitor timed out|preparing to dump debug info/,
      examples: [
        'Observed flight recorder dump signal from another rank via TCPStore.',
        "ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress in monitoring enqueued collectives.",
      ],
    },
    {
      role: 'lost-peer',
      pattern:
        /remote process exited or there was a network error|nccl(?:Remote|System)Error|NCCL error.{0,200}unhandled system error|NCCL communicator was aborted|Some NCCL operations have failed or timed out|we are taking the entire process down|Failed to check the "should dump" flag/,
      examples: [
        'Collective WorkNCCL(SeqNum=48817) raised the following async exception: NCCL error: remote process exited or there was a network error, NCCL version 2.21.5',
        'torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1970, unhandled system error (run with NCCL_DEBUG=INFO for details)',
        '[Rank 3] To avoid data inconsistency, we are taking the entire process down.',
        'Failed to check the "should dump" flag on TCPStore, (maybe TCPStore server has shut down too early), with error: Broken pipe',
      ],
    },
  ],
  noise: ['Warning: WARNING: destroy_process_group() was not called before program exit, which can leak resources.'],
};
