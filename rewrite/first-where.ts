/** The position of the first item for which the test holds. It must hold for all that follow that one. */
export function firstWhere<T>(sorted: ArrayLike<T>, holds: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(sorted[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}
