import { FolderStore } from "./folder-store.ts";
import type { ObjectStore } from "./object-store.ts";

/** The store that OFFLOAD_DATA names. Opening it reads and creates nothing. */
export const openStore = (location: string): ObjectStore => new FolderStore(location);
