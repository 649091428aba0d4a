const UNSEEN = /(?![\t\n])[\p{Cc}\p{Cf}\u2028\u2029]/gu;

/** Strings become text nodes, so nothing that a model wrote is ever parsed as HTML. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Spells out the characters that could hide or reorder part of what the user approves. */
export function showInvisible(text: string): string {
  return text.replace(UNSEEN, (found) => `‹U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}

/** Garrison's own sentences are no Markdown, since they quote paths and patterns. They only put commands in backticks. */
export function withCode(sentence: string): (Node | string)[] {
  return sentence.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 === 0 ? piece : element("code", "", piece)));
}

export function part<Part extends HTMLElement = HTMLElement>(id: string): Part {
  return document.getElementById(id) as Part;
}
