// Files in the layouts of shops' back offices and tables. The rows are made up.
import { suite } from '../e2e/support/scenario.mjs';
import { imports } from './importing.mjs';

const AT = '2033-01-05 18:00:00';

const TAOBAO = `订单编号,买家会员名,买家应付货款,买家应付邮费,买家支付积分,总金额,买家实际支付金额,订单状态,买家留言,订单创建时间,订单付款时间 ,宝贝总数量,订单关闭原因
="3100000000000000001",mei,9.50,0.00,0,9.50,9.50,买家已付款，等待卖家发货,,${AT},${AT},1,订单未关闭
="3100000000000000002",li,6.00,2.00,0,8.00,0.00,等待买家付款,请尽快发货,${AT},null,1,订单未关闭
="3100000000000000003",wu,6.00,2.00,0,8.00,0.00,交易关闭,,${AT},null,1,买家未付款`;

const YOUZAN = `订单号,订单类型,订单状态,订单创建时间,买家付款时间,交易成功时间,付款方式,支付流水号,商品金额合计,运费,应收订单金额,订单实付金额,订单退款状态,规格编码,商品数量,商品发货状态
E1,普通订单,交易完成,${AT},${AT},${AT},微信支付,4200,5.00,0.00,5.00,5.00,,tea,1,已发货
E2,普通订单,待付款,${AT},,,,,9.00,3.00,12.00,0.00,,tea,1,未发货
E2,普通订单,待付款,${AT},,,,,9.00,3.00,12.00,0.00,,cup,2,未发货`;

const JD = `订单号,商品ID,商品名称,订购数量,支付方式,下单时间,京东价,订单金额,结算金额,余额支付,应付金额,订单状态,下单帐号,付款确认时间,货号
\t2001,100,绿茶,1,4-在线支付,${AT},10.00,10.00,9.00,0.00,9.00,等待出库,jd_a,${AT},tea
\t2002,100,绿茶,2,4-在线支付,${AT},10.00,20.00,18.00,0.00,18.00,等待付款,jd_b,0001-01-01 00:00:00,tea`;

const PINDUODUO = `商品,订单号,订单状态,商品总价(元),邮费(元),用户实付金额(元),商家实收金额(元),商品数量(件),下单时间,支付时间,承诺发货时间,商家编码-规格维度,商家编码-商品维度,售后状态,拼单状态
绿茶,330105-1,已发货，待收货,10.00\t,0.00\t,9.00\t,10.00\t,1\t,${AT}\t,${AT}\t,${AT}\t,tea,drinks,无售后或售后取消,已成团
绿茶,330105-2,待支付,20.00\t,0.00\t,18.00\t,20.00\t,2\t,${AT}\t,\t,\t,tea,drinks,无售后或售后取消,未成团`;

const DOUYIN = `主订单编号,子订单编号,选购商品,商品数量,商家编码,订单应付金额,订单提交时间,支付完成时间,订单状态,售后状态,取消原因
"\t691","\t691",绿茶,1,"\ttea",28.90,${AT},${AT},已完成,退款成功,
"\t692","\t6921",绿茶,1,"\ttea",20.00,${AT},-,待支付,-,
"\t692","\t6922",茶杯,1,"\tcup",20.00,${AT},-,待支付,-,
"\t692","\t6923",赠品,1,-,0.00,${AT},-,待支付,-,
"\t693","\t693",绿茶,1,"\ttea",20.00,${AT},-,已关闭,-,超时未支付`;

const WOOCOMMERCE = `order_id,order_number,order_date,paid_date,status,shipping_total,order_total,order_currency,payment_method,transaction_id,billing_city,billing_state,shipping_state
31,W-31,${AT},${AT},processing,2.00,12.00,USD,stripe,ch_1,Austin,TX,TX
32,W-32,${AT},,pending,2.00,14.00,USD,stripe,pi_2,Austin,TX,TX
33,W-33,${AT},,on-hold,2.00,16.00,USD,bacs,,Austin,TX,TX
34,W-34,${AT},,cancelled,2.00,18.00,USD,bacs,,Austin,TX,TX`;

const MAGENTO = `ID,Purchase Point,Purchase Date,Bill-to Name,Grand Total (Base),Grand Total (Purchased),Status,Subtotal,Payment Method,Total Refunded
000000001,Main,"Jan 5, 2033 6:00:00 PM",Ann,$36.39,$36.39,Processing,$29.00,Check,$0.00
000000002,Main,"Jan 5, 2033 6:00:00 PM",Bo,$39.64,$39.64,Pending Payment,$32.00,PayPal,$0.00
000000003,Main,"Jan 5, 2033 6:00:00 PM",Cy,$10.00,$10.00,Canceled,$5.00,Check,$0.00`;

const SHOPIFY = `Name,Email,Financial Status,Paid at,Fulfillment Status,Currency,Subtotal,Total,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Lineitem fulfillment status,Shipping Zip,Shipping Province,Cancelled at,Payment Method,Payment Reference,Outstanding Balance,Id,Next Payment Due At
#1001,a@example.com,paid,${AT} -0500,fulfilled,USD,9.00,9.00,${AT} -0500,1,Tea,tea,fulfilled,'02134,MA,,Card,c1,0.00,71,
#1001,a@example.com,,,,,,,${AT} -0500,1,Cup,cup,fulfilled,,,,,,,,
#1002,b@example.com,pending,,unfulfilled,USD,14.00,15.00,${AT} -0500,1,Tea,tea,pending,'02134,MA,,Bank,c2,15.00,72,${AT} -0500
#1002,b@example.com,,,,,,,${AT} -0500,2,Cup,cup,pending,,,,,,,,
#1002,b@example.com,,,,,,,${AT} -0500,1,Tip,,pending,,,,,,,,
#1003,c@example.com,pending,,unfulfilled,USD,5.00,5.00,${AT} -0500,1,Tea,tea,pending,'02134,MA,${AT} -0500,Bank,c3,5.00,73,`;

const MALL = `id,member_id,order_sn,create_time,total_amount,pay_amount,pay_type,status,confirm_status,delete_status,payment_time,delivery_time,product_sku_code,product_quantity
12,1,S12,${AT},20.00,18.00,1,1,0,0,${AT},NULL,tea,1
13,1,S13,${AT},20.00,18.00,0,0,0,0,NULL,NULL,tea,2
14,1,S14,${AT},20.00,18.00,0,0,0,1,NULL,NULL,tea,1
15,1,S15,${AT},20.00,18.00,0,4,0,0,NULL,NULL,tea,1`;

const LITEMALL = `id,user_id,order_sn,order_status,aftersale_status,goods_price,order_price,actual_price,pay_id,pay_time,ship_time,end_time,add_time,deleted,goods_sn,number
1,7,S1,201,0,10.00,18.00,17.00,4200,${AT},,,${AT},0,tea,1
2,7,S2,101,0,10.00,18.00,17.00,wx1,,,,${AT},0,cup,3
3,7,S3,103,0,10.00,18.00,17.00,,,,${AT},${AT},0,tea,1`;

/** Each export, the flags that it needs, and its unpaid orders. */
const ORDER_EXPORTS = {
  Taobao: [TAOBAO, ['--state=等待买家付款'], ['3100000000000000002 shipping=200 800']],
  Youzan: [YOUZAN, ['--state=待付款'], ['E2 tea=1 cup=2 shipping=300 1200']],
  JD: [JD, ['--state=等待付款'], ['2002 tea=2 1800']],
  Pinduoduo: [PINDUODUO, ['--state=待支付'], ['330105-2 tea=2 1800']],
  Douyin: [DOUYIN, ['--state=待支付'], ['692 tea=1 cup=1 4000']],
  WooCommerce: [
    WOOCOMMERCE,
    ['--state=pending,on-hold'],
    ['32 shipping=200 1400 USD', '33 shipping=200 1600 USD'],
  ],
  Magento: [MAGENTO, ['--state=Pending Payment', '--currency=USD'], ['000000002 3964 USD']],
  Shopify: [SHOPIFY, ['--state=pending'], ['72 tea=1 cup=2 1500 USD']],
  mall: [MALL, ['--state=0'], ['13 tea=2 1800']],
  litemall: [LITEMALL, ['--state=101'], ['2 cup=3 1700']],
};

suite("shops' exports", () => {
  for (const [shop, [content, flags, orders]] of Object.entries(ORDER_EXPORTS)) {
    imports('orders', `${shop}'s orders are asked about, and then give the unpaid ones`, [
      [content, flags.slice(1), /may not mean unpaid: name the states to take.*\n.*1 fault/],
      [content, flags, orders],
    ]);
  }

  imports('stock', "shops' products and inventories give their counts and prices", [
    [
      `Handle,Title,SKU,Location,Bin name,Incoming (not editable),Unavailable (not editable),Committed (not editable),Available (not editable),On hand (current),On hand (new)
tea,Tea,'0042,Shop,,9,0,3,7,10,
tea,Tea,'0042,Depot,A1,0,0,0,4,4,6
cup,Cup,cup,Shop,,not stocked,not stocked,not stocked,not stocked,not stocked,
cup,Cup,cup,Depot,,0,0,0,2,2,`,
      [],
      ['0042=16', 'cup=2'],
    ],
    [
      `Handle,Title,Variant SKU,Variant Inventory Qty,Variant Price,Variant Compare At Price,Cost per item,Status
tea,Tea,tea,5,19.90,25.00,8.00,active
tea,,,,,,,
cup,Cup,cup,'-2,4.00,,1.00,active`,
      [],
      ['cup=0 400', 'tea=5 1990'],
    ],
    [
      `ID,Type,SKU,Name,Date sale price starts,Date sale price ends,In stock?,Stock,Low stock amount,Sale price,Regular price
1,variable,pot,Pot,,,1,,,,
2,variation,pot-s,Pot S,,,1,parent,,,30
3,simple,tea,Tea,,,1,5,2,18,20
4,simple,cup,Cup,,,1,3,,,4`,
      [],
      ['cup=3 400 Cup', 'tea=5 1800 Tea'],
    ],
    [
      'sku,name,price,special_price,msrp_price,qty,out_of_stock_qty,is_in_stock / tea,Tea,20.000000,,30.000000,100.0000,0.0000,1',
      [],
      ['tea=100 2000 Tea'],
    ],
    ['source_code,sku,status,quantity / east,tea,1,5 / west,tea,1,3', [], ['tea=8']],
    [
      '商品名称,规格编码,价格（元）,划线价（元）,成本价（元）,库存（件） / 绿茶,tea,20,30,8,5',
      [],
      ['tea=5 2000 绿茶'],
    ],
    ['商家编码,一口价,宝贝数量 / tea,20,5', [], ['tea=5 2000']],
    ['id,sku_code,price,stock,low_stock,lock_stock / 1,tea,20.00,5,1,2', [], ['tea=5 2000']],
    ['goods_id,goods_sn,price,number / 1,tea,20.00,5', [], ['tea=5 2000']],
  ]);
});
