/** A whole number with commas. Not toLocaleString, whose first call loads ICU's data for tens of milliseconds. */
export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
}
