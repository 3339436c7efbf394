// The sandbox provider, as a buyer uses it.

/** Opens a trade for the order. Gives it, its page, and the notices that the page's buttons send. */
export async function openSandboxTrade(lapse, id, fields = {}, status = 201) {
  const trade = await lapse
    .post(`/v1/orders/${id}/payments`, { provider: 'sandbox', ...fields })
    .gives(status);
  const page = () => lapse.get(new URL(trade.code_url).pathname).gives(200);
  const [pay, fail] = (await page()).match(/<form.*?<\/form>/g).map((form) => {
    const inputs = [...form.matchAll(/name="(\w+)" value="([^"]*)"/g)];
    return `${new URLSearchParams(inputs.map(([, ...pair]) => pair))}`;
  });
  return { trade, page, pay, fail };
}
