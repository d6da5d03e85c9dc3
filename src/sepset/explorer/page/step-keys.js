/** A pair of keys that step back and forth, wherever no text is being typed. */

/**
 * @param {string} back
 * @param {string} forth
 * @param {() => boolean} applies
 * @param {(by: number) => unknown} move
 */
export function onStepKeys(back, forth, applies, move) {
  document.addEventListener("keydown", (event) => {
    const { key, target, metaKey, ctrlKey, altKey } = event;
    const by = Number(key === forth) - Number(key === back);
    const isCommand = metaKey || (ctrlKey && !altKey); // some keyboards need AltGr for a bracket
    const isTyping = target instanceof HTMLInputElement && target.type !== "range";
    if (!by || isCommand || isTyping || document.querySelector("dialog[open]") || !applies())
      return;
    event.preventDefault(); // a list would search its options for the key
    move(by);
  });
}
