import { diagnose } from "../diagnosis/diagnose.ts";
import type { QueryProfile } from "../profile.ts";

export const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export const profileJson = (query: QueryProfile): string => asJson({ diagnosis: diagnose(query), ...query });
