// Finds a statement's literals without parsing it, which would take longer than a small statement runs.

/** A string or a number. It also matches a quoted name, as its first group, so that nothing is found within one. */
export const NAME_OR_LITERAL = /("[^"]*")|'(?:[^']|'')*'|(?<![\w.\P{ASCII}])\d+(?:\.\d+)?(?![\w.\P{ASCII}])/gu;

/** With these, that pattern cannot tell a literal from other text. */
export const HIDES_LITERALS = /[$\\]|--|\/\*/;
