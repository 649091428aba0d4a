/**
 * Keeps the keyboard's place when the control that had the focus leaves the page, as a request's buttons do once it is
 * approved. The focus goes to the heading of the section that the control was in, or else to the page's.
 */
export function keepFocus(): void {
  let last: { readonly control: Element; readonly section: Element | null } | undefined;
  addEventListener("focusin", ({ target }) => {
    const control = target as Element;
    last = { control, section: control.closest("section") };
  });
  new MutationObserver(() => {
    if (!last || last.control.isConnected || document.activeElement !== document.body) return;
    const heading = (last.section?.isConnected && last.section.querySelector("h2")) || document.querySelector("h1");
    heading?.setAttribute("tabindex", "-1");
    heading?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
