// What an imported order costs: its charges, its currency, and that it is never nothing.
import { suite } from '../e2e/support/scenario.mjs';
import { imports } from './importing.mjs';

const STOCK = {
  tea: { on_hand: 9, price: 1000 },
  gift: { on_hand: 9, price: 0 },
  bare: { on_hand: 9 },
  matcha: { on_hand: 9, price: 900, currency: 'JPY' },
  dates: { on_hand: 9, price: 1250, currency: 'KWD' },
};
const ROW = 'id,created_at,sku,qty';
const orders = (name, cases) => imports('orders', name, cases, STOCK);

suite("an imported order's money", () => {
  orders('a total already has the shipping and the discount in it', [
    [
      `${ROW},Shipping,Discount Amount,Total / A,T,tea,2,8.00,3.00,24.00 / A,,gift,1,,,`,
      [],
      ['A tea=2 gift=1 shipping=800 discount=-300 2400'],
    ],
    [`${ROW},运费,金额(分) / A,T,tea,1,800,1800`, [], ['A tea=1 shipping=800 1800']],
    [`${ROW},Shipping,Total / A,T,tea,1,8.00,1800`, [], /--money major or --money minor/],
    [
      `${ROW},Shipping,Total / A,T,tea,1,Flat rate,18.00`,
      [],
      ['A tea=1 1800'],
      /row 2: shipping "Flat rate" is left out, and the amount kept/,
    ],
    [
      `${ROW},Discount,Total / A,T,tea,1,1.00,7.00 / A,T,gift,1,2.00,7.00`,
      [],
      ['A tea=1 gift=1 700'],
      /row 3: discount "2.00" is left out.*differs/,
    ],
    [`${ROW},运费,邮费,Total / A,T,tea,1,1.00,2.00,13.00`, [], ['A tea=1 1300']],
    [
      '主订单编号,子订单编号,订单提交时间,运费,订单应付金额 / A,1,T,2.00,5.00 / A,2,T,2.00,6.00',
      [],
      ['A 1100'],
    ],
    [`${ROW},Shipping,Total / A,T,tea,1,shipped,18.00`, [], /"shipped"/],
  ]);

  orders('without a total, they are added to the prices once', [
    [
      `${ROW},Shipping,Discount / A,T,tea,2,8.00,-¥3.00 / A,T,gift,1,8.00,¥3 / B,T,tea,1,Free,0`,
      [],
      ['A tea=2 gift=1 shipping=800 discount=-300 2500', 'B tea=1 1000'],
    ],
    [`${ROW},charges / A,T,tea,1,"fee=1, off=-0.01"`, [], ['A tea=1 fee=100 off=-1 1099']],
    ...['(3.25)', '3.25-', '(¥3.25)', '¥-3.25'].map((sum) => [
      `${ROW},Discount / A,T,tea,1,${sum}`,
      [],
      ['A tea=1 discount=-325 675'],
    ]),
    [`${ROW},Shipping / A,T,tea,1,8.-`, [], /shipping "8.-" is not a plain number/],
    [`${ROW},Shipping / A,T,tea,1,800`, [], /--money major or --money minor/],
    [`${ROW},Discount / A,T,tea,1,10%`, [], /discount "10%" .*--column discount=/],
    [`${ROW},Discount / A,T,tea,1,10%`, ['--column=discount='], ['A tea=1 1000']],
    [`${ROW},Shipping / A,T,tea,1,1.00 / A,T,gift,1,2.00`, [], /row 3: .*differs/],
    [`${ROW},运费,邮费 / A,T,tea,1,1.00,2.00`, [], /both "运费" and "邮费"/],
    ['id,created_at,Shipping / A,T,8.00', [], ['A'], /its charges are left out/],
    [`${ROW},Shipping / A,T,bare,1,8.00`, [], ['A bare=1'], /its charges are left out/],
  ]);

  const FREE = /row 2: it has no amount, and its items and charges come to nothing/;
  orders('an unpaid order never becomes a free one', [
    [`${ROW} / A,T,gift,1`, [], FREE],
    [`${ROW},Total / A,T,gift,1,`, [], FREE],
    [`${ROW},实付金额 / A,T,gift,1,0.00`, [], FREE],
    [`${ROW},Discount / A,T,tea,1,10.00`, [], FREE],
    [`${ROW},Discount / A,T,tea,1,10.01`, [], FREE],
    [`${ROW},Total / A,T,tea,1,0`, [], /the amount is nothing to pay/],
    ['id,created_at,Discount / A,T,5.00', [], ['A']],
    [`${ROW},Total / A,T,gift,1,5.00`, [], ['A gift=1 500']],
    [`${ROW},Shipping / A,T,gift,1,5.00`, [], ['A gift=1 shipping=500 500']],
  ]);

  orders("an order that names no currency is read in its items'", [
    [
      `${ROW},Shipping,Total / A,T,gift,1,80,980 / ,,matcha,1,, / B,T,dates,1,,1.25 / C,T,tea,1,,9.50`,
      [],
      ['A gift=1 matcha=1 shipping=80 980 JPY', 'B dates=1 1250 KWD', 'C tea=1 950'],
    ],
    [`${ROW},Total / A,T,matcha,1,9.50`, [], /not a whole number/],
    [
      `${ROW},Total,币种 / A,T,tea,1,9.50,rmb / B,T,tea,1,9.50,usd / C,T,matcha,1,950,`,
      [],
      ['A tea=1 950', 'B tea=1 950 USD', 'C matcha=1 950 JPY'],
    ],
  ]);
});
