// Changes one field of a stored record. src/base/field_codec.h describes the bytes.

const [WIRE_VARINT, WIRE_FIXED, WIRE_BYTES] = [0, 1, 2];

const varint = (number) =>
  number < 128 ? [number] : [(number % 128) + 128, ...varint(Math.floor(number / 128))];

/** Removes a varint from the front of an array of bytes, and gives it. */
function takeVarint(bytes) {
  const byte = bytes.shift();
  return byte < 128 ? byte : byte - 128 + 128 * takeVarint(bytes);
}

const sized = (bytes) => [...varint(bytes.length), ...bytes];

/** Each entry of an object, with the bytes that follow its key. */
function entriesOf(object) {
  const [bytes, entries] = [[...object], []];
  takeVarint(bytes);
  while (bytes.length > 0) {
    const key = takeVarint(bytes);
    const wire = key % 4;
    const size = wire === WIRE_FIXED ? 8 : bytes.findIndex((byte) => byte < 128) + 1;
    const body =
      wire === WIRE_BYTES ? sized(bytes.splice(0, takeVarint(bytes))) : bytes.splice(0, size);
    entries.push({ tag: key >> 2, wire, body });
  }
  return entries;
}

function entryOf(tag, value) {
  return typeof value === 'string'
    ? { tag, wire: WIRE_BYTES, body: sized(Buffer.from(value)) }
    : { tag, wire: WIRE_VARINT, body: varint(value < 0 ? -2 * value - 1 : 2 * value) };
}

function change(object, [tag, ...inner], value) {
  const entries = entriesOf(object);
  const old = entries.findLast((entry) => entry.tag === tag);
  const changed = inner.length > 0 ? entries : entries.filter((entry) => entry !== old);
  if (inner.length > 0) {
    old.body = change(old.body, inner, value);
  } else if (value !== null) {
    changed.push(entryOf(tag, value));
  }
  return sized(changed.flatMap((entry) => [...varint(4 * entry.tag + entry.wire), ...entry.body]));
}

/**
 * The row of a backup with a field set to a number or a text, or removed by null. `tags` is the
 * path to it, through the last element of each list.
 */
export function withField({ key, value: [version, ...object] }, tags, value) {
  return { key, value: Buffer.from([version, ...change(object, tags, value)]) };
}
