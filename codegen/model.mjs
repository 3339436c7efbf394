// Reads an OpenAPI document into the types and operations that every language is written from.
// Schemas are classified by structure, so it does not matter whether one is inline or a `$ref`.

import { eventRecords, operations as table } from './overrides.mjs';
import { lowerFirst, pascal, sentences, singular } from './text.mjs';

/**
 * @typedef {'string' | 'integer' | 'number' | 'boolean' | 'time' | 'duration' | 'data'} Scalar
 * @typedef {{kind: Scalar} | {kind: 'list', item: Type} | {kind: 'map', item: Type}
 *   | {kind: 'enum', name: string} | {kind: 'object', name: string}} Type
 * @typedef {'reply' | 'body' | 'query'} Use
 *
 * @typedef {object} Field
 * @property {string} name on the wire
 * @property {string} place `Type.field`, as the overrides name it
 * @property {string} doc
 * @property {Type} type
 * @property {boolean} required
 * @property {boolean} nullable
 * @property {boolean} zeroMatters whether sending 0 or false differs from sending nothing
 *
 * @typedef {object} Shape An object, with its fields for each use that it has.
 * @property {string} name
 * @property {string} doc
 * @property {Field[]} [reply]
 * @property {Field[]} [body]
 * @property {Field[]} [query] without `limit` and `after`, if it is paged
 * @property {boolean} [paged]
 *
 * @typedef {{name: string, doc: string, values: string[], inReply: boolean}} Enum
 * @typedef {{use: 'body' | 'query', shape: Shape, needed: boolean}} Input
 *
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} method
 * @property {string} path
 * @property {string} doc starts with the method and the path
 * @property {string[]} ids the path's parameters
 * @property {Input[]} inputs
 * @property {Type} reply for a list, its items' type
 * @property {string} [pageMember] for a list, the member that has the items
 * @property {Record<string, boolean>} [onceIf] it is unsafe to repeat when these fields are set
 *   (true) or left out (false), and so always if there are none
 * @property {boolean} batched
 *
 * @typedef {object} Options See `clients` in the overrides.
 * @property {import('./overrides.mjs').Names} names
 * @property {string[]} [omitted]
 * @property {string[]} [strings]
 * @property {string[]} [zeroForNull]
 *
 * @typedef {ReturnType<typeof readModel>} Model
 */

const METHODS = ['get', 'put', 'post', 'patch', 'delete'];
const JSON_TYPE = 'application/json';

/** @param {any} api the parsed document @param {Options} options */
export function readModel(api, options) {
  const reader = new Reader(api, options);
  const operations = Object.entries(api.paths).flatMap(([path, item]) =>
    METHODS.filter(
      (method) => item[method] && !table.skipped.includes(item[method].operationId),
    ).map((method) => reader.operation(path, method, item)),
  );
  reader.record('Problem');
  const events = reader.events();
  return {
    operations: operations.sort((a, b) => (a.id < b.id ? -1 : 1)),
    shapes: sortedByName(reader.shapes),
    enums: sortedByName(reader.enums),
    events,
  };
}

/**
 * The methods for an operation. The plain one takes what the call needs, and one that ends in
 * `With` takes the optional inputs too. So a route that gains its first option keeps its method.
 * @param {Operation} operation
 * @param {string[]} byHand the operations whose plain method is not generated
 */
export function methodsOf({ id, inputs }, byHand) {
  const plain = { name: id, inputs: inputs.filter((input) => input.needed) };
  const full = { name: `${id}With`, inputs };
  if (byHand.includes(id)) return [full];
  return plain.inputs.length < inputs.length ? [plain, full] : [plain];
}

/** The fields of all of a shape's uses, once each. @param {Shape} shape */
export function fieldsOf({ reply = [], body = [], query = [] }) {
  return [...reply, ...body.filter((field) => !find(reply, field.name)), ...query];
}

/** @param {Field[] | undefined} fields @param {string} name */
export const find = (fields, name) => fields?.find((field) => field.name === name);

/** @template T @param {Map<string, T>} map */
const sortedByName = (map) => new Map([...map].sort(([a], [b]) => (a < b ? -1 : 1)));

/** @param {string[]} values @param {string[]} others */
const within = (values, others) => values.every((value) => others.includes(value));

class Reader {
  /** @type {Map<string, Shape>} */
  shapes = new Map();
  /** @type {Map<string, Enum>} */
  enums = new Map();

  /** @param {any} api @param {Options} options */
  constructor(api, options) {
    this.api = api;
    this.schemas = api.components.schemas;
    this.options = options;
  }

  /** @param {any} node @returns {any} */
  follow(node) {
    if (!node?.$ref) return node;
    const [, ...steps] = String(node.$ref).split('/');
    const target = steps.reduce((parent, step) => parent?.[step], this.api);
    if (!target) throw new Error(`${node.$ref} does not exist`);
    return this.follow(target);
  }

  /**
   * Looks through references, and through each spelling of "or null".
   * @param {any} node
   * @returns {{schema: any, name?: string, nullable: boolean}}
   */
  unwrap(node) {
    const schema = this.follow(node);
    const name = node.$ref?.split('/').at(-1);
    const choices = schema.oneOf ?? schema.anyOf ?? schema.allOf;
    if (!choices) return { schema, name, nullable: [schema.type].flat().includes('null') };

    const kept = choices.filter((/** @type {any} */ choice) => choice.type !== 'null');
    const inner = kept.map((/** @type {any} */ choice) => this.unwrap(choice));
    // An id may be sent as a string or a number. Any other choice is left to the caller, as data.
    const only =
      inner.length === 1
        ? inner[0]
        : inner.find((/** @type {any} */ x) => x.schema.type === 'string');
    const nullable = kept.length < choices.length || Boolean(only?.nullable);
    return { schema: only?.schema ?? {}, name: only?.name ?? name, nullable };
  }

  /**
   * @param {any} node
   * @param {Use} use
   * @param {string} place
   * @param {string} stem names the type, if neither its schema nor an override does
   * @returns {Type}
   */
  type(node, use, place, stem) {
    const { schema, name } = this.unwrap(node);
    const types = [schema.type].flat();
    const given = this.options.names[place] ?? (name && (this.options.names[name] ?? name));

    if (schema.items) {
      return { kind: 'list', item: this.type(schema.items, use, place, singular(stem)) };
    }
    if (schema.properties) {
      const shape = this.shape(schema, use, given ?? (use === 'body' ? `${stem}Input` : stem));
      return { kind: 'object', name: shape.name };
    }
    if (typeof schema.additionalProperties === 'object') {
      const item = this.type(schema.additionalProperties, use, place, singular(stem));
      return { kind: 'map', item };
    }
    if (schema.enum && types.includes('string') && !this.options.strings?.includes(place)) {
      return { kind: 'enum', name: this.enum(schema, use, given, stem) };
    }
    if (schema.format === 'date-time') return { kind: 'time' };
    if (name === 'Duration' || this.isDuration(schema)) return { kind: 'duration' };
    const scalars = /** @type {const} */ (['string', 'integer', 'number', 'boolean']);
    return { kind: scalars.find((kind) => types.includes(kind)) ?? 'data' };
  }

  /** @param {any} schema */
  isDuration({ format, pattern }) {
    return format === 'duration' || (pattern && pattern === this.schemas.Duration?.pattern);
  }

  /**
   * An inline enum with the values of a named one is that one.
   * @param {any} schema @param {Use} use @param {string | undefined} given @param {string} stem
   */
  enum(schema, use, given, stem) {
    const valuesOf = (/** @type {any} */ of) =>
      /** @type {string[]} */ (of.enum ?? []).filter((value) => value !== null);
    const values = valuesOf(schema);
    const twin = Object.keys(this.schemas).find((key) => {
      const others = valuesOf(this.schemas[key]);
      return others.length === values.length && within(values, others);
    });
    const name = given ?? twin ?? stem;
    const source = this.schemas[name] ?? schema;
    const known = this.enums.get(name) ?? {
      name,
      doc: source.description ?? '',
      values: valuesOf(source),
      inReply: false,
    };
    if (!within(values, known.values)) throw clash(name);
    known.inReply ||= use === 'reply';
    this.enums.set(name, known);
    return name;
  }

  /** @param {any} schema @param {Use} use @param {string} name */
  shape(schema, use, name) {
    const shape = this.shapes.get(name) ?? { name, doc: '' };
    const keys = Object.keys(schema.properties).filter(
      (key) => !this.options.omitted?.includes(`${name}.${key}`),
    );
    const known = shape[use]?.map((field) => field.name);
    if (known) {
      if (known.length !== keys.length || !within(keys, known)) throw clash(name);
      return shape;
    }
    this.shapes.set(name, shape);
    shape.doc ||= schema.description ?? '';
    // The names come first, so that a schema which refers to itself is found above.
    const fields = keys.map((key) => /** @type {Field} */ ({ name: key }));
    shape[use] = fields;
    for (const field of fields) {
      const required = schema.required?.includes(field.name) ?? false;
      Object.assign(field, this.field(name, field.name, schema.properties[field.name], use), {
        required,
      });
    }
    return shape;
  }

  /** @param {string} owner @param {string} name @param {any} node @param {Use} use */
  field(owner, name, node, use) {
    const place = `${owner}.${name}`;
    const stem = owner.replace(/(Input|Filter|Options)$/, '') + pascal(name);
    const type = this.type(node, use, place, stem);
    const { schema, nullable } = this.unwrap(node);
    const fallback = node.default ?? schema.default;
    const text = node.description ?? (type.kind === 'integer' ? schema.description : undefined);
    const hasDefault = use !== 'reply' && fallback !== undefined && typeof fallback !== 'object';
    const doc = sentences(text, hasDefault && `The default is \`${fallback}\`.`);
    const readsZero = this.options.zeroForNull?.includes(place);
    return {
      place,
      doc: readsZero ? doc.replace('Null if', 'Zero if') : doc,
      type,
      nullable: nullable && !readsZero,
      zeroMatters: !((node.minimum ?? schema.minimum) > 0) && fallback !== 0 && fallback !== false,
    };
  }

  /** Reads a named schema as a reply. @param {string} name */
  record(name) {
    return this.shape(this.schemas[name], 'reply', name).name;
  }

  /** The record that each kind of event carries. The kind is the first word of the event's type. */
  events() {
    const types = this.enums.get('EventType')?.values ?? [];
    return [...new Set(types.map((type) => type.split('.')[0]))]
      .map((kind) => ({ kind, record: eventRecords[kind] ?? pascal(kind) }))
      .filter(({ record }) => this.schemas[record]?.properties && this.record(record));
  }

  /** @param {string} path @param {string} method @param {any} item @returns {Operation} */
  operation(path, method, item) {
    const source = item[method];
    const id = source.operationId;
    const verb = method.toUpperCase();
    const parameters = [...(item.parameters ?? []), ...(source.parameters ?? [])]
      .map((parameter) => this.follow(parameter))
      .filter((parameter) => parameter.in === 'query');
    const { reply, pageMember } = this.reply(source, parameters);
    const body = this.body(source);
    const query = this.query(id, parameters, Boolean(pageMember));
    const onceIf = onceIfOf(id, verb, body?.shape.body);
    const waits = find(body?.shape.body, 'wait') ?? find(query?.shape.query, 'wait');
    return {
      id,
      method: verb,
      path,
      doc: sentences(
        `${verb} ${path}${source.summary ? `, to ${lowerFirst(source.summary)}` : ''}.`,
        source.description,
        onceIf && onceDoc(onceIf),
      ),
      ids: [...path.matchAll(/\{(\w+)\}/g)].map((match) => match[1]),
      inputs: [body, query].filter((input) => input !== undefined),
      reply,
      pageMember,
      onceIf,
      batched:
        source['x-role'] === 'write' && verb !== 'GET' && !waits && !table.unbatched.includes(id),
    };
  }

  /** @param {any} source @param {any[]} parameters @returns {{reply: Type, pageMember?: string}} */
  reply({ operationId: id, responses }, parameters) {
    const success = Object.keys(responses).find((status) => status.startsWith('2')) ?? '';
    const node = this.follow(responses[success])?.content?.[JSON_TYPE]?.schema;
    if (!node) throw unusual(id, 'has no JSON reply');

    const stem = pascal(id.replace(/^(get|list)(?=[A-Z])/, ''));
    const { next, ...others } = this.unwrap(node).schema.properties ?? {};
    const hasCursor = next && [this.unwrap(next).schema.type].flat().includes('string');
    if (!hasCursor || !parameters.some((parameter) => parameter.name === 'after')) {
      const reply = this.type(node, 'reply', id, `${stem}Reply`);
      if (reply.kind !== 'object') throw unusual(id, 'does not reply with an object');
      return { reply };
    }
    const [pageMember, ...extra] = Object.keys(others);
    const items = this.type(others[pageMember], 'reply', id, stem);
    if (items.kind !== 'list' || extra.length > 0) {
      throw unusual(id, 'has a page with more than its items and `next`');
    }
    return { reply: items.item, pageMember };
  }

  /** @param {any} source @returns {Input | undefined} */
  body({ operationId: id, requestBody }) {
    if (!requestBody) return undefined;
    const { content, required } = this.follow(requestBody);
    const type = this.type(content[JSON_TYPE]?.schema ?? {}, 'body', `${id} body`, pascal(id));
    const shape = type.kind === 'object' && this.shapes.get(type.name);
    if (!shape) throw unusual(id, 'has a body that is not a JSON object');
    const needed = required || hasRequired(shape.body) || table.takeInput.includes(id);
    return { use: 'body', shape, needed };
  }

  /** @param {string} id @param {any[]} all @param {boolean} paged @returns {Input | undefined} */
  query(id, all, paged) {
    if (all.length === 0) return undefined;
    const parameters = all.filter(({ name }) => !paged || !['limit', 'after'].includes(name));
    const schema = {
      properties: Object.fromEntries(
        parameters.map((p) => [p.name, { ...p.schema, description: p.description }]),
      ),
      required: parameters.filter((p) => p.required).map((p) => p.name),
    };
    const byRule = /^list[A-Z]/.test(id)
      ? `${singular(id.slice(4))}Filter`
      : `${pascal(id)}Options`;
    const shape = this.shape(schema, 'query', this.options.names[`${id}?`] ?? byRule);
    shape.paged = paged;
    const needed = paged || hasRequired(shape.query) || table.takeInput.includes(id);
    return { use: 'query', shape, needed };
  }
}

/** @param {Field[] | undefined} fields */
const hasRequired = (fields) => fields?.some((field) => field.required) ?? false;

/**
 * A GET or a PUT can be repeated, and so can a request with an `id`. Any other is sent once.
 * @param {string} id @param {string} method @param {Field[] | undefined} body
 * @returns {Operation['onceIf']}
 */
function onceIfOf(id, method, body) {
  if (table.onceIf[id]) return table.onceIf[id];
  if (method === 'GET' || method === 'PUT' || table.repeatable.includes(id)) return undefined;
  const key = find(body, 'id');
  if (!key) return {};
  return key.required ? undefined : { id: false };
}

/** @param {Record<string, boolean>} onceIf */
function onceDoc(onceIf) {
  const terms = Object.entries(onceIf).map(([name, set]) => `with${set ? '' : 'out'} \`${name}\``);
  return `${sentences('It is not sent again after a lost reply', terms.length > 0 && 'if made', terms.join(' and '))}.`;
}

/** @param {string} name */
const clash = (name) =>
  new Error(`two different schemas would be called ${name}: give one a name of its own`);

/** @param {string} id @param {string} what */
const unusual = (id, what) =>
  new Error(`${id} ${what}: write it by hand, and list it as skipped in codegen/overrides.mjs`);
