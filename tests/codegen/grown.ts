// Type-checked against the types that are generated after grow(), in changes.mjs.

import type { Hamper, HamperFilter, Order, OrderInput, PackHamperInput } from './types.js';

export const order: Pick<Order, 'state' | 'ribbon' | 'ribbon_fee' | 'wrapping'> = {
  state: 'gift_wrapped',
  ribbon: { line_1: 'Ann' },
  ribbon_fee: null,
  wrapping: 'red-silk',
};
export const input: OrderInput = { stickers: { front: 'star' } };
export const pack: PackHamperInput = { lines: [{ sku: 'tea', quantity: 1, engraving: 'A' }] };
export const filter: HamperFilter = { state: 'open', skus: ['tea'] };

// @ts-expect-error A hamper has no such state.
export const hamper: Hamper = { id: 'h', state: 'paid' };
