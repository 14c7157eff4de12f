/** The header and the rows share these. Columns drop out as the list narrows, and a row keeps its height, so opening a job moves nothing. */
export const COLUMNS = {
  row: 'flex items-center gap-x-3 pr-3 pl-4',
  select: 'flex w-3.5 shrink-0 items-center',
  job: 'flex min-w-0 flex-[5] basis-20 items-center gap-2 @4xl:max-w-104',
  says: 'flex w-26 shrink-0 items-center gap-1.5 @xl:w-35',
  pods: 'min-w-0 shrink-0 items-center gap-2.5 overflow-hidden sm:hidden sm:w-50 sm:@2xl:flex sm:@7xl:w-60',
  finding: 'min-w-0 flex-[8] basis-0 items-center gap-2 sm:hidden sm:@4xl:flex',
  gpus: 'hidden w-9 shrink-0 text-right tabular-nums @xl:block',
  wasted: 'hidden w-13 shrink-0 text-right tabular-nums @5xl:block',
  action: 'w-21 shrink-0 justify-end sm:hidden sm:@xl:flex',
};

export const ROW_HEIGHT = 34;
export const PHONE_ROW_HEIGHT = 100;
export const HEADER_HEIGHT = 30;
