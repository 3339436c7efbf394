// The demo's storefront. It asks its backend for the state twice a second, and draws it.

/**
 * @typedef {{ sku: string, price: number, quantity: number, available: number, held: number,
 *   sold: number, queued: number, data: { name: string, usual_price: number } | null }} Item
 * @typedef {{ state: string, now: string, ends_at: string, items: Item[] }} Sale
 * @typedef {{ id: string, state: string, position: number | null, expires_at: string,
 *   items: { sku: string }[], refunds: object[] }} Order
 * @typedef {{ currency: string, decimals: number }} Money
 * @typedef {{ element: HTMLElement, order?: Order, codeFor?: string, refusal?: string }} Card
 */

const POLL_MS = 500;

/** @type {Record<string, (order: Order) => string>} */
const STATUS = {
  queued: (order) => `You are number ${order.position} in the queue.`,
  pending: () => 'One is held for you.',
  closing: () => 'Closing the payment…',
  paid: () => 'Paid. It is yours!',
  expired: (order) =>
    order.refunds.length > 0
      ? 'Your payment came too late, and is refunded.'
      : 'Your time ran out, and the unit was released.',
  cancelled: () => 'You cancelled.',
  failed: () => 'Your turn did not come.',
};

/** @type {Map<string, Card>} */
const cards = new Map();

/**
 * @param {number} amount
 * @param {Money} money
 */
const priceOf = (amount, { currency, decimals }) =>
  (amount / 10 ** decimals).toLocaleString('en', {
    style: 'currency',
    currency,
    currencyDisplay: 'narrowSymbol',
    minimumFractionDigits: decimals,
  });

/**
 * @param {string} selector
 * @param {ParentNode} parent
 */
const find = (selector, parent = document) =>
  /** @type {HTMLElement} */ (parent.querySelector(selector));

/**
 * Leaves a text alone if it is unchanged, so that a screen reader does not say it again.
 * @param {HTMLElement} element
 * @param {string} text
 */
function write(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/** @param {string} path */
const post = async (path) => (await fetch(path, { method: 'POST' })).json();

/**
 * By the server's clock, because the browser's may be wrong.
 * @param {Sale} sale
 * @param {string} deadline
 */
function timeLeft(sale, deadline) {
  const seconds = Math.max(0, Math.ceil((Date.parse(deadline) - Date.parse(sale.now)) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** @param {Item} item */
function addCard(item) {
  const template = /** @type {HTMLTemplateElement} */ (find('#card'));
  const element = find('article', document.importNode(template.content, true));
  /** @type {Card} */
  const card = { element };

  element.querySelectorAll('svg').forEach((picture) => {
    if (picture.dataset.sku !== item.sku) {
      picture.remove();
    }
  });
  find('.buy', element).onclick = async () => {
    card.refusal = (await post(`buy/${encodeURIComponent(item.sku)}`)).detail;
  };
  find('.cancel', element).onclick = () => post(`cancel/${card.order?.id}`);
  find('#items').append(element);
  cards.set(item.sku, card);
  return card;
}

/**
 * @param {HTMLElement} element
 * @param {Item} item
 * @param {Money} money
 */
function drawItem(element, { sku, data, price, quantity, available, held, sold, queued }, money) {
  write(find('h2', element), data?.name ?? sku);
  write(find('strong', element), priceOf(price, money));
  write(find('s', element), data ? priceOf(data.usual_price, money) : '');
  write(
    find('.figures', element),
    `${sold} sold · ${held} held · ${available} left · ${queued} in the queue`,
  );
  find('.sold', element).style.width = `${(100 * sold) / quantity}%`;
  find('.held', element).style.width = `${(100 * held) / quantity}%`;
}

/**
 * @param {Card} card
 * @param {Sale} sale
 * @param {Item} item
 */
function drawOrder({ element, order, refusal }, sale, item) {
  const state = order?.state ?? 'none';
  const buy = find('.buy', element);
  const soldOut = item.sold === item.quantity;
  const offer = item.available > 0 ? 'Buy one' : 'Join the queue';

  buy.hidden = ['queued', 'pending', 'closing', 'paid'].includes(state);
  buy.toggleAttribute('disabled', soldOut || sale.state !== 'live');
  write(buy, soldOut ? 'Sold out' : sale.state === 'live' ? offer : 'Not on sale');
  find('.cancel', element).hidden = !['queued', 'pending'].includes(state);
  write(find('.status', element), (!buy.hidden && refusal) || (order ? STATUS[state](order) : ''));
  write(
    find('.countdown', element),
    order?.state === 'pending' ? `Pay within ${timeLeft(sale, order.expires_at)}` : '',
  );
}

/** @param {Card} card */
async function drawCode(card) {
  const link = find('.code', card.element);
  const id = card.order?.state === 'pending' ? card.order.id : undefined;

  if (id && card.codeFor !== id) {
    const trade = await post(`pay/${id}`);
    if (trade.code_url) {
      card.codeFor = id;
      link.setAttribute('href', trade.code_url);
      find('img', link).setAttribute(
        'src',
        `data:image/svg+xml,${encodeURIComponent(trade.qr_svg)}`,
      );
    }
  }
  link.hidden = !id || card.codeFor !== id;
}

async function refresh() {
  /** @type {{ console: string, sale: Sale, mine: { orders: Order[] } } & Money} */
  const { console: consoleUrl, sale, mine, ...money } = await (await fetch('state')).json();

  find('#console').setAttribute('href', consoleUrl);
  find('#console').hidden = false;
  write(
    find('#clock'),
    sale.state === 'live'
      ? `One of each to a buyer. Ends in ${timeLeft(sale, sale.ends_at)}`
      : `The sale ${sale.state === 'ended' ? 'has' : 'is'} ${sale.state}.`,
  );
  for (const item of sale.items) {
    const card = cards.get(item.sku) ?? addCard(item);
    card.order = mine.orders.find((order) => order.items[0].sku === item.sku);
    drawItem(card.element, item, money);
    drawOrder(card, sale, item);
    await drawCode(card);
  }
}

async function follow() {
  try {
    await refresh();
    setTimeout(follow, POLL_MS);
  } catch {
    write(find('#clock'), 'The demo is over. Its tally is in your terminal.');
    document.querySelectorAll('a, button, .countdown').forEach((control) => control.remove());
  }
}

await follow();
