// The value lists of the TPC-H specification, clause 4.2.

const list = (text: string): string[] => text.trim().split(/\s*,\s*/);

export const REGIONS = list("AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST");
export const NATIONS = list(`
  ALGERIA, ARGENTINA, BRAZIL, CANADA, EGYPT, ETHIOPIA, FRANCE, GERMANY, INDIA, INDONESIA, IRAN, IRAQ, JAPAN, JORDAN,
  KENYA, MOROCCO, MOZAMBIQUE, PERU, CHINA, ROMANIA, SAUDI ARABIA, VIETNAM, RUSSIA, UNITED KINGDOM, UNITED STATES`);
export const NATION_REGIONS = [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1];

export const TYPE_SYLLABLES = [
  list("STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO"),
  list("ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED"),
  list("TIN, NICKEL, BRASS, STEEL, COPPER"),
];
export const CONTAINER_SYLLABLES = [
  list("SM, LG, MED, JUMBO, WRAP"),
  list("CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM"),
];
export const SEGMENTS = list("AUTOMOBILE, BUILDING, FURNITURE, MACHINERY, HOUSEHOLD");
export const PRIORITIES = list("1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW");
export const INSTRUCTIONS = list("DELIVER IN PERSON, COLLECT COD, NONE, TAKE BACK RETURN");
export const SHIP_MODES = list("REG AIR, AIR, RAIL, SHIP, TRUCK, MAIL, FOB");

export const COLOURS = list(`
  almond, antique, aquamarine, azure, beige, bisque, black, blanched, blue, blush, brown, burlywood, burnished,
  chartreuse, chiffon, chocolate, coral, cornflower, cornsilk, cream, cyan, dark, deep, dim, dodger, drab, firebrick,
  floral, forest, frosted, gainsboro, ghost, goldenrod, green, grey, honeydew, hot, indian, ivory, khaki, lace, lavender,
  lawn, lemon, light, lime, linen, magenta, maroon, medium, metallic, midnight, mint, misty, moccasin, navajo, navy,
  olive, orange, orchid, pale, papaya, peach, peru, pink, plum, powder, puff, purple, red, rose, rosy, royal, saddle,
  salmon, sandy, seashell, sienna, sky, slate, smoke, snow, spring, steel, tan, thistle, tomato, turquoise, violet,
  wheat, white, yellow`);

/** Comments are cut from a run of these words. About one order in a hundred then has "special … requests". */
export const COMMENT_WORDS = list(`
  special, pending, unusual, express, packages, requests, accounts, deposits, furiously, carefully, quickly, slyly,
  blithely, fluffily, final, regular, ironic, even, bold, silent, foxes, ideas, theodolites, pinto beans, instructions,
  dependencies, excuses, platelets, asymptotes, sleep, wake, are, cajole, haggle, nag, use, boost, about, above, the`);
