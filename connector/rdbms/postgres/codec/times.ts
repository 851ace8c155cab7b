// PostgreSQL counts from 2000 and batches from 1970. Its -infinity is the least integer, one below a batch's.
import { MICROS_PER_DAY } from "../../../../rewrite/values.ts";
import { claimUniform, type ValueForm, type ValueWriter } from "../../../rows/cells.ts";
import { WORD } from "../../../rows/integers.ts";
import type { ValueReader } from "./numeric.ts";

const EPOCH_DAYS = 10_957;
export const EPOCH_MICROS = BigInt(EPOCH_DAYS) * MICROS_PER_DAY;
const EPOCH_HIGH = Number(EPOCH_MICROS >> 32n);
const EPOCH_LOW = Number(BigInt.asUintN(32, EPOCH_MICROS));

const MOST = 0x7fff_ffff;
const LEAST = -0x8000_0000;

export const dateCells: ValueForm = ({ data }, cells, from, to) => {
  const days = new Int32Array(data.buffer, data.byteOffset, to);
  const base = claimUniform(cells, 4, from, to);
  const out = cells.view;
  for (let row = from, at = base; row < to; row++, at += 4) {
    const day = days[row] as number;
    if (day < MOST && day > -MOST) out.setInt32(at, (day - EPOCH_DAYS) | 0);
    else out.setInt32(at, day > 0 ? MOST : LEAST);
  }
};

export const readDate: ValueReader = (source, at, data, row) => {
  const day = source.getInt32(at);
  data.setInt32(row * 4, day === MOST ? MOST : day === LEAST ? -MOST : day + EPOCH_DAYS, true);
  return true;
};

export const writeTimestamp: ValueWriter = (data, row, out, at) => {
  let high = data.getInt32(row * 8 + 4, true);
  let low = data.getUint32(row * 8, true);
  if (high === LEAST && low <= 1) low = 0;
  else if (high !== MOST || low !== WORD - 1) {
    low -= EPOCH_LOW;
    high -= low < 0 ? EPOCH_HIGH + 1 : EPOCH_HIGH;
  }
  out.setInt32(at, high);
  out.setInt32(at + 4, low);
  return at + 8;
};

export const readTimestamp: ValueReader = (source, at, data, row) => {
  let high = source.getInt32(at);
  let low = source.getUint32(at + 4);
  if (high === LEAST && low === 0) low = 1;
  else if (high !== MOST || low !== WORD - 1) {
    low += EPOCH_LOW;
    high += low >= WORD ? EPOCH_HIGH + 1 : EPOCH_HIGH;
    if (high > MOST || (high === MOST && low === WORD - 1)) return false;
  }
  data.setInt32(row * 8, low, true);
  data.setInt32(row * 8 + 4, high, true);
  return true;
};
