/** The header and the rows share these. Columns drop out as the list narrows, and a row keeps its height, so opening a job moves nothing. */
export const COLUMNS = {
  row: 'flex items-center gap-x-3 pr-3 pl-4',
  select: 'flex w-3.5 shrink-0 items-center',
  job: 'flex min-w-0 flex-[4] basis-24 gap-2 tablet:w-36 tablet:flex-none @4xl:max-w-80',
  /** Where it is left out, the cluster is named below the job. */
  cluster: 'hidden w-23 shrink-0 @6xl:block',
  inPlaceOfCluster: '@6xl:hidden',
  says: 'shrink-0 sm:w-25 sm:@7xl:w-28',
  pods: 'min-w-0 shrink-0 items-center gap-2.5 overflow-hidden sm:hidden sm:w-44 sm:@xl:flex sm:@7xl:w-52 sm:in-data-several:w-44! tablet:flex-1',
  /** A tablet has room for one of the two. */
  podsReplaced: 'tablet:hidden!',
  findingInPlaceOfPods: 'tablet:flex! tablet:flex-1',
  finding: 'min-w-0 flex-[12] basis-0 items-center gap-3 sm:hidden sm:@4xl:flex',
  gpus: 'hidden w-17 shrink-0 text-right whitespace-nowrap tabular-nums tablet:block! sm:@2xl:block @5xl:w-9',
  wasted: 'hidden w-20 shrink-0 text-right whitespace-nowrap tabular-nums @5xl:block',
  action: 'w-27 shrink-0 justify-end sm:hidden sm:@2xl:flex tablet:flex! @5xl:ml-2',
};

export const ROW_HEIGHT = 44;
export const PHONE_ROW_HEIGHT = 108;
export const HEADER_HEIGHT = 30;
