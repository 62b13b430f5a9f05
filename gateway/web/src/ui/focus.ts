// When the row that has the focus is deleted, the focus goes to the next row, the one before, or what held them.
// This holds for every list of the workspace. A row that is no li, tr or article marks itself with data-row.

const rows = "li, tr, article, [data-row]";
const controls = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary";

let row: Element | null = null;
/** Where the focus may go, best first. They are noted while the row is still among them. */
let heirs: Element[] = [];

function noteHeirs(of: Element): void {
  heirs = [of.nextElementSibling, of.previousElementSibling].filter((sibling) => sibling !== null);
  for (let holder = of.parentElement; holder; holder = holder.parentElement) heirs.push(holder);
}

function passOn(): void {
  for (const heir of heirs.filter(({ isConnected }) => isConnected)) {
    for (const control of heir.querySelectorAll<HTMLElement>(controls)) {
      control.focus({ preventScroll: true });
      if (document.activeElement === control) return;
    }
  }
}

const observer = new MutationObserver(() => {
  if (row?.isConnected) return noteHeirs(row);
  if (document.activeElement?.closest("dialog")) return; // The row's confirmation has yet to close.
  observer.disconnect();
  if (document.activeElement === document.body) passOn();
});

document.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof Element)) return;
  const focused = target.closest(rows);
  if (!focused && target.closest("dialog")) return; // A dialog stands for the row that opened it.
  row = focused;
  if (!row) return observer.disconnect();
  noteHeirs(row);
  observer.observe(document.body, { childList: true, subtree: true });
});
