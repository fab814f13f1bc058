/* Numbers runs of bytes without making strings of them. A large project has a hundred million words, nearly all repeats. */

/** The array, or a longer copy of it when it has fewer than `length` elements. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const longer = new Int32Array(length * 2);
  longer.set(array);
  return longer;
}

/** A run is known by two 32-bit hashes, each made by applying its step to every byte, from 0. */
export const firstHashStep = (hash: number, byte: number): number => Math.imul(hash ^ byte, 0x9e3779b1);
export const secondHashStep = (hash: number, byte: number): number => (Math.imul(hash, 131) + byte) | 0;

/** A row is the two hashes, the id plus one, and padding. */
const rowSize = 4;

/** Gives each pair of hashes an id, counting from 0. */
export class IdTable {
  size = 0;
  private rows: Int32Array = new Int32Array(rowSize * 1024);

  /** A new pair gets the id that `size` was. */
  idOf(first: number, second: number): number {
    const row = rowOf(this.rows, first, second);
    const found = this.rows[row + 2] as number;
    if (found !== 0) return found - 1;
    this.rows[row] = first;
    this.rows[row + 1] = second;
    this.rows[row + 2] = ++this.size;
    if (this.size * rowSize * 2 > this.rows.length) this.grow();
    return this.size - 1;
  }

  idOfBytes(bytes: Uint8Array, start: number, end: number): number {
    let first = 0;
    let second = 0;
    for (let at = start; at < end; at++) {
      first = firstHashStep(first, bytes[at] as number);
      second = secondHashStep(second, bytes[at] as number);
    }
    return this.idOf(first, second);
  }

  private grow(): void {
    const old = this.rows;
    const rows = new Int32Array(old.length * 4);
    for (let row = 0; row < old.length; row += rowSize) {
      if (old[row + 2] === 0) continue;
      const moved = rowOf(rows, old[row] as number, old[row + 1] as number);
      for (let field = 0; field < 3; field++) rows[moved + field] = old[row + field] as number;
    }
    this.rows = rows;
  }
}

/** The row that holds the pair, or else the free one where it belongs. */
function rowOf(rows: Int32Array, first: number, second: number): number {
  const mask = rows.length - rowSize;
  let row = (first >>> 8) & mask;
  while (rows[row + 2] !== 0 && (rows[row] !== first || rows[row + 1] !== second)) row = (row + rowSize) & mask;
  return row;
}
