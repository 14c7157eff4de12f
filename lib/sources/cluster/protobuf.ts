// Reads chosen fields of Kubernetes' protobuf into the shape that its JSON has, and steps over the rest unread.
import protobuf from 'protobufjs/minimal.js';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
const MAX_WORDS = 10_000;

type Reader = protobuf.Reader;
export type Decoded = Record<string, unknown>;
export type Decoder<T = unknown> = (reader: Reader) => T;

/** By field number: the name in JSON, how to read a value, and whether values make a list or are a map's entries. */
export type Fields = Partial<Record<number, readonly [name: string, read: Decoder, shape?: 'list' | 'map']>>;

export const text: Decoder<string> = (reader) => reader.string();
export const integer: Decoder<number> = (reader) => reader.int32();
export const flag: Decoder<boolean> = (reader) => reader.bool();

const words = new Map<string, string>();

/** Text that recurs, such as a phase, is held once. */
export const word: Decoder<string> = (reader) => {
  const read = reader.string();
  const known = words.get(read);
  if (known !== undefined) return known;
  if (words.size >= MAX_WORDS) words.clear();
  words.set(read, read);
  return read;
};

function readUpTo(end: number, reader: Reader, fields: Fields): Decoded {
  const decoded: Decoded = {};
  while (reader.pos < end) {
    const tag = reader.uint32();
    const field = fields[tag >>> 3];
    if (!field) {
      reader.skipType(tag & 7);
      continue;
    }
    const [name, read, shape] = field;
    const value = read(reader);
    if (shape === 'list') ((decoded[name] ??= []) as unknown[]).push(value);
    else if (shape === 'map') ((decoded[name] ??= {}) as Decoded)[(value as Decoded).key as string] = (value as Decoded).value;
    else decoded[name] = value;
  }
  return decoded;
}

export function message(fields: Fields): Decoder<Decoded> {
  return (reader) => readUpTo(reader.uint32() + reader.pos, reader, fields);
}

export const entry = (value: Decoder): Decoder => message({ 1: ['key', word], 2: ['value', value] });

const timestamp = message({ 1: ['seconds', (reader) => reader.uint32()] });

/** Unlike in JSON, a Date: text would only be parsed again. */
export const time: Decoder<Date | undefined> = (reader) => {
  const { seconds } = timestamp(reader);
  return typeof seconds === 'number' ? new Date(seconds * 1000) : undefined;
};

/** Undefined if the body is not protobuf. */
export function decodeReply(body: Buffer, fields: Fields): Decoded | undefined {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  const reader = protobuf.Reader.create(body.subarray(MAGIC.length));
  return (readUpTo(reader.len, reader, { 2: ['object', message(fields)] }).object as Decoded | undefined) ?? {};
}
