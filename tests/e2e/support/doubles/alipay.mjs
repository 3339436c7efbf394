// Alipay's gateway. alipay-sdk verifies the requests, and the notifications that node:crypto signs.
import assert from 'node:assert/strict';
import { sign } from 'node:crypto';
import { readFileSync } from 'node:fs';

import { AlipaySdk } from 'alipay-sdk';

import { Double, beijingTime, parseBeijingTime } from './double.mjs';
import { certificate, keyFile, keyPair } from './keys.mjs';

const APP_ID = '2019073166072302';
const SELLER_ID = '2088531891668739';

const CALLS = {
  'alipay.trade.precreate': 'create',
  'alipay.trade.query': 'query',
  'alipay.trade.close': 'close',
  'alipay.trade.cancel': 'cancel',
  'alipay.trade.refund': 'refund',
  'alipay.trade.fastpay.refund.query': 'refund_query',
};

const root = () =>
  certificate('ant-root', { subject: '/C=CN/O=Ant Financial/OU=Certification Authority/CN=Root' });
const app = () => certificate('app', { issuer: root() });
const alipay = () => certificate('alipay', { issuer: root() });

const yuan = (fen) => (fen / 100).toFixed(2);
const fen = (text) => text && Number(/^\d+\.\d\d$/.exec(text)[0].replace('.', ''));
const joined = (fields) =>
  Object.keys(fields)
    .sort()
    .map((name) => `${name}=${fields[name]}`)
    .join('&');

export function signBytes(bytes, signing) {
  const { privateKey } = signing === 'forged' ? keyPair('forger') : alipay();
  return sign('sha256', Buffer.from(bytes), privateKey).toString('base64');
}

/** It is never asked to make a call. */
const sdk = (options) =>
  new AlipaySdk({
    ...{
      appId: APP_ID,
      gateway: 'http://127.0.0.1/',
      endpoint: 'http://127.0.0.1',
      keyType: 'PKCS8',
    },
    ...{ privateKey: readFileSync(app().privateKeyFile, 'utf8'), ...options },
  });
const verifier = (signer) => sdk({ alipayPublicKey: readFileSync(signer.publicKeyFile, 'utf8') });

class Alipay extends Double {
  serials = {};

  read(request, text) {
    const url = new URL(request.url, 'http://127.0.0.1');
    const { sign: signature, ...fields } = Object.fromEntries([
      ...url.searchParams,
      ...new URLSearchParams(text),
    ]);
    assert.ok(
      verifier(app()).rsaCheck(joined(fields), signature, 'RSA2'),
      'the signature is wrong',
    );
    assert.deepEqual(
      [
        url.pathname,
        fields.app_id,
        fields.sign_type,
        fields.app_cert_sn,
        fields.alipay_root_cert_sn,
      ],
      ['/gateway.do', APP_ID, 'RSA2', this.serials.appCertSn, this.serials.alipayRootCertSn],
    );
    assert.ok(Math.abs(parseBeijingTime(fields.timestamp) - this.clock.now()) < 15 * 60_000);

    const content = JSON.parse(fields.biz_content);
    assert.match(content.out_trade_no, /^\w{1,64}$/);
    assert.doesNotMatch(content.subject ?? '', /[/=&]/);
    return {
      ...{ call: CALLS[fields.method], method: fields.method, tradeId: content.out_trade_no },
      ...{
        amount: fen(content.total_amount),
        refundAmount: fen(content.refund_amount),
        refundId: content.out_request_no,
      },
      ...{ description: content.subject, attach: decodeURIComponent(content.passback_params) },
      expiresAt: content.time_expire && parseBeijingTime(content.time_expire),
    };
  }

  scan(tradeId) {
    this.ledger.trades.get(tradeId).scanned = true;
  }

  /** A trade that has been refunded in full reads as closed. */
  #status(trade, ledger) {
    const refunds = ledger.refundsOf(trade.id).filter(({ state }) => state === 'succeeded');
    const emptied = refunds.reduce((sum, { amount }) => sum + amount, 0) === trade.amount;
    return (
      { open: 'WAIT_BUYER_PAY', paid: !emptied && 'TRADE_SUCCESS' }[trade.state] || 'TRADE_CLOSED'
    );
  }

  #cancel(trade, ledger) {
    if (trade?.state === 'paid') {
      ledger.refund(`cancel-${trade.id}`, trade.id, trade.amount);
      return { retry_flag: 'N', action: 'refund', trade_no: trade.transactionId };
    }
    Object.assign(trade ?? {}, { state: 'closed' });
    return { retry_flag: 'N', action: trade?.scanned ? 'close' : undefined };
  }

  #refund({ refundId, tradeId, refundAmount }, status, ledger) {
    const repeated = ledger.refunds.has(refundId);
    if (status === 'TRADE_CLOSED' && !repeated) {
      return { error: 'TRADE_HAS_CLOSE' };
    }
    const { state } = ledger.refund(refundId, tradeId, refundAmount);
    return { fund_change: !repeated && state === 'succeeded' ? 'Y' : 'N' };
  }

  act(asked, ledger) {
    const { call, tradeId, refundId } = asked;
    const trade = ledger.trades.get(tradeId);
    if (call === 'create') {
      assert.equal(
        (trade ?? ledger.open(tradeId, asked)).expiresAt,
        asked.expiresAt,
        'a repeat differs',
      );
      return { qr_code: `https://qr.alipay.com/${tradeId}` };
    }
    if (call === 'cancel') {
      return this.#cancel(trade, ledger);
    }
    if (!trade?.scanned && trade?.state !== 'paid') {
      return { error: 'TRADE_NOT_EXIST' };
    }
    const status = this.#status(trade, ledger);
    if (call === 'refund') {
      return this.#refund(asked, status, ledger);
    }
    if (call === 'refund_query') {
      return ledger.refunds.get(refundId)?.state === 'succeeded'
        ? { refund_status: 'REFUND_SUCCESS' }
        : {};
    }
    if (call === 'query') {
      return {
        trade_status: status,
        trade_no: trade.transactionId,
        total_amount: yuan(trade.amount),
      };
    }
    if (trade.state !== 'open') {
      return { error: 'TRADE_STATUS_ERROR' };
    }
    trade.state = 'closed';
    return {};
  }

  write({ error, ...fields }, signing, { method, tradeId }) {
    const result = error
      ? { code: '40004', sub_code: `ACQ.${error}`, sub_msg: '错误' }
      : { code: '10000', ...fields };
    const answer = JSON.stringify({ ...result, out_trade_no: tradeId }).replaceAll('/', '\\/');
    const signature =
      signing === 'unsigned'
        ? ''
        : `,"sign":"${signBytes(answer, signing).replaceAll('/', '\\/')}"`;
    const body = `{"${method.replaceAll('.', '_')}_response":${answer}${signature}}`;
    return { status: 200, headers: { 'content-type': 'text/html;charset=utf-8' }, body };
  }

  noticeFields(tradeId, { at = this.clock.now(), merchantId = SELLER_ID, ...more } = {}) {
    const trade = this.ledger.trades.get(tradeId);
    return {
      ...{ app_id: APP_ID, seller_id: merchantId, notify_time: beijingTime(at), charset: 'utf-8' },
      ...{
        out_trade_no: tradeId,
        trade_no: trade.transactionId ?? '',
        trade_status: 'TRADE_SUCCESS',
      },
      ...{
        total_amount: yuan(trade.amount),
        receipt_amount: '0.01',
        subject: '茶 100% + 1',
        ...more,
      },
    };
  }

  notice(tradeId, { signing = 'signed', altered, ...options } = {}) {
    const fields = this.noticeFields(tradeId, options);
    const signed = { ...fields, sign_type: 'RSA2', sign: signBytes(joined(fields), signing) };
    assert.equal(verifier(alipay()).checkNotifySignV2(signed), signing !== 'forged');
    const form = {
      ...(signing === 'unsigned' ? fields : signed),
      ...(altered && { total_amount: '1.00' }),
    };
    return {
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: `${new URLSearchParams(form)}`,
    };
  }

  failureNotice(tradeId) {
    return this.notice(tradeId, { trade_status: 'TRADE_CLOSED' });
  }

  isAck(status, text) {
    return status === 200 && text === 'success';
  }
}

export async function startAlipay(test) {
  const double = new Alipay();
  double.settings = {
    ...{
      kind: 'alipay',
      app_id: APP_ID,
      seller_id: SELLER_ID,
      base_url: await double.listen(test),
    },
    ...{ private_key_file: app().privateKeyFile, alipay_public_key_file: alipay().publicKeyFile },
  };
  return double;
}

/** The SDK works out the serial numbers that each request must bear. */
export async function startAlipayWithCertificates(test) {
  const double = await startAlipay(test);
  const bundle = [root(), certificate('ec-root', { algorithm: 'ec' }), certificate('second-root')];
  const files = [
    app().certificateFile,
    alipay().certificateFile,
    keyFile('roots.crt', bundle.map(({ pem }) => pem).join('')),
  ];
  double.serials = sdk({
    appCertPath: files[0],
    alipayPublicCertPath: files[1],
    alipayRootCertPath: files[2],
  }).config;
  Object.assign(double.settings, {
    ...{ alipay_public_key_file: undefined, app_certificate_file: files[0] },
    ...{ alipay_certificate_file: files[1], alipay_root_certificate_file: files[2] },
  });
  return double;
}
