// Changes to the OpenAPI document. The added names are ones that the real API will not take.

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const orNull = (schema) => ({ oneOf: [schema, { type: 'null' }] });
const listOf = (items) => ({ type: 'array', items });
const object = (properties, required = []) => ({ type: 'object', properties, required });
const json = (schema) => ({ content: { 'application/json': { schema } } });
const query = (name, schema) => ({ name, in: 'query', schema });
const text = { type: 'string' };
const integer = { type: 'integer', minimum: 0 };

/** Adds fields, values, records and routes, as a release might. */
export function grow({ paths, components: { schemas } }) {
  const require = (schema, properties) => {
    Object.assign(schema.properties, properties);
    schema.required.push(...Object.keys(properties));
  };
  const wrapping = { type: 'string', enum: ['paper', 'red-silk'] };

  // An object that requests and replies share, and names that are awkward in Java.
  schemas.Ribbon = object({ line_1: text, default: { type: 'boolean' } }, ['line_1']);
  require(schemas.Order, {
    ribbon: orNull(ref('Ribbon')),
    ribbon_fee: { ...orNull(ref('Money')), description: 'If `fee < 0` & <b> @see a/*/{b}.' },
    wrapping,
  });
  Object.assign(schemas.OrderInput.properties, {
    ribbon: ref('Ribbon'),
    ribbon_fee: ref('Money'),
    wrapping,
    stickers: { type: 'object', additionalProperties: text },
  });
  require(schemas.Line, { engraving: orNull(text), grams: integer });
  schemas.LineInput.properties.engraving = text;
  schemas.OrderState.enum.push('gift_wrapped');

  schemas.EventType.enum.push('hamper.packed');
  schemas.HamperState = { type: 'string', enum: ['open', 'packed'] };
  schemas.Hamper = object({ id: text, state: ref('HamperState') }, ['id', 'state']);

  const id = { name: 'id', in: 'path', required: true, schema: text };
  paths['/v1/orders/{id}/hampers'] = {
    parameters: [id],
    post: {
      operationId: 'packHamper',
      summary: 'Pack a hamper',
      'x-role': 'write',
      requestBody: json(
        object({ lines: listOf(ref('LineInput')), keep: ref('Duration') }, ['lines']),
      ),
      responses: { 201: json(ref('Hamper')) },
    },
  };
  paths['/v1/hampers'] = {
    get: {
      operationId: 'listHampers',
      'x-role': 'read',
      parameters: [
        query('limit', integer),
        query('after', text),
        query('state', ref('HamperState')),
        query('since', ref('TimeInput')),
        query('min_grams', integer),
        query('skus', listOf(text)),
      ],
      responses: { 200: json(object({ hampers: listOf(ref('Hamper')), next: orNull(text) })) },
    },
  };

  // Released routes gain their first options, and must keep their methods.
  const { get: getRefund } = paths['/v1/refunds/{id}'];
  getRefund.parameters = [...(getRefund.parameters ?? []), query('ribbon', { type: 'boolean' })];
  paths['/v1/stock'].get.parameters.push(query('ribbon', text));
  paths['/v1/sales/{id}/resume'].post.requestBody ??= json(object({ ribbon: text }));
}

/** Says the same in another way: reordered, with scalars and enums inline, and objects named. */
export function restyle(api) {
  const { schemas } = api.components;
  const reversed = (map) => Object.fromEntries(Object.entries(map).reverse());
  const rewrite = (node) => {
    if (Array.isArray(node)) return node.map(rewrite);
    if (typeof node !== 'object' || node === null) return node;
    const { $ref, ...rest } = node;
    const target = $ref
      ?.split('/')
      .slice(1)
      .reduce((parent, key) => parent[key], api);
    if (target && !target.properties) return rewrite({ ...target, ...rest });

    const copy = Object.fromEntries(Object.entries(node).map(([key, x]) => [key, rewrite(x)]));
    const [first, second] = copy.oneOf ?? [];
    if (second?.type !== 'null' || typeof first.type !== 'string') return copy;
    delete copy.oneOf;
    return { ...first, ...copy, type: [first.type, 'null'] };
  };

  const result = rewrite(api);
  const { history } = result.components.schemas.Order.properties;
  const entry = history.items.$ref ? schemas[history.items.$ref.split('/').at(-1)] : history.items;
  history.items = ref('RenamedStep');
  result.components.schemas = reversed({ ...result.components.schemas, RenamedStep: entry });
  result.paths = reversed(result.paths);
  return result;
}
