import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const PageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(LIMITS.pageItems).optional(),
  /** The `next_cursor` of the page before. */
  cursor: z
    .string()
    .regex(/^\d{1,15}(\.[0-9a-f]{16})?$/, "must be the next_cursor of an earlier page")
    .optional(),
});

export interface Page<Item> {
  items: Item[];
  /** Null on the last page. */
  next_cursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}

/** A page of long answers takes many times its size while it is read, so a report reads fewer than it may. */
export const REPORT_PAGE_ITEMS = 500;

export async function* everyPage<Item>(
  read: (cursor?: string) => Promise<Page<Item>>,
): AsyncGenerator<Item[]> {
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: Page<Item> = await read(cursor);
    yield page.items;
    cursor = page.next_cursor;
  }
}
