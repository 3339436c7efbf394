// Simplified Chinese, by the English phrase. Each keeps the phrase's {names}.

export const chinese = {
  // The frame
  Overview: '总览',
  Orders: '订单',
  Sales: '秒杀活动',
  Stock: '库存',
  Tasks: '定时任务',
  Watches: '表监视',
  Payments: '收款',
  Refunds: '退款',
  Subscriptions: '事件订阅',
  Sections: '主导航',
  'Skip to content': '跳到正文',
  Namespace: '命名空间',
  Language: '语言',
  Theme: '主题',
  Auto: '跟随系统',
  Light: '浅色',
  Dark: '深色',
  'Times in {zone}': '时区：{zone}',
  'Read-only key': '只读密钥',
  'Write key': '读写密钥',
  'Admin key': '管理员密钥',
  'Sign in to the console': '登录控制台',
  'API key': 'API 密钥',
  'Sign in': '登录',
  'Sign out': '退出',
  'It is kept in this tab until you close it or sign out.':
    '密钥只保存在当前标签页，关闭或退出后即清除。',
  Loading: '加载中',
  'This could not be loaded': '加载失败',
  'Try again': '重试',
  'What you see may be out of date.': '当前显示的数据可能已过时。',
  'This key cannot open this screen': '当前密钥无权打开此页面',
  'Its setting “only” limits it to other parts of the API.':
    '密钥的“only”配置只允许它使用 API 的其他部分。',
  'Your name': '操作人',
  'Your name (optional)': '姓名（选填）',
  'No name given': '未填写姓名',
  'It is kept in this browser, and recorded with each change that you make. The server does not check it.':
    '姓名保存在当前浏览器中，并随你的每次操作一起记录。服务器不会核实。',
  'Leave out tabs and other control characters.': '不能包含制表符等控制字符。',
  'Your name is saved.': '姓名已保存。',
  'Your name is removed.': '姓名已清除。',

  // Lengths of time
  '{n}d': '{n}天',
  '{n}h': '{n}小时',
  '{n}m': '{n}分钟',
  '{n}s': '{n}秒',
  '{n} ms': '{n}毫秒',

  // Lists
  Search: '搜索',
  All: '全部',
  State: '状态',
  Actions: '操作',
  Details: '详情',
  Data: '数据',
  ID: '编号',
  Topic: '事件主题',
  Pages: '分页',
  'First page': '回到首页',
  'Next page': '下一页',
  'See all': '查看全部',
  'Remove this filter': '取消此筛选',
  'Nothing matches': '没有匹配的结果',
  'A search needs the whole value, exactly as it was sent.': '搜索为精确匹配，请输入完整内容。',
  'Nothing so far': '暂未找到',
  'The next page searches further.': '点击“下一页”继续查找。',
  From: '起始',
  Before: '早于',
  Filter: '筛选',
  'Any time': '不限时间',
  'Recorded at': '登记时间',

  // Forms
  Save: '保存',
  Edit: '编辑',
  Remove: '移除',
  Close: '关闭',
  'Go back': '返回',
  'Name (optional)': '名称（选填）',
  'Reason (optional)': '原因（选填）',
  'Note (optional)': '备注（选填）',
  'Fill this in.': '请填写此项。',
  'This is already in use.': '该编号已存在。',
  'Use at most {max} bytes.': '不能超过 {max} 字节。',
  'Enter a whole number from {min} to {max}.': '请输入 {min} 到 {max} 之间的整数。',
  'Enter an amount such as {example}.': '请输入金额，例如 {example}。',
  'At most {max}.': '最多 {max}。',
  'Such as 90s, 15m or 1h30m.': '例如 90s（秒）、15m（分钟）、1h30m。',
  Name: '名称',
  Delete: '删除',
  Currency: '币种',
  'minor units': '最小货币单位',
  '{n} minor units': '{n}（最小货币单位）',

  // States
  'Awaiting payment': '待支付',
  Queued: '排队中',
  Closing: '关单中',
  Paid: '已支付',
  Expired: '已超时',
  Cancelled: '已取消',
  'Not served': '未抢到',
  Live: '进行中',
  Upcoming: '未开始',
  Paused: '已暂停',
  Ended: '已结束',
  Scheduled: '待触发',
  Fired: '已触发',
  'To be returned': '待人工退款',
  Failed: '退款失败',
  'With the provider': '渠道处理中',
  Returned: '已退款',
  Stalled: '退款受阻',
  'Written off': '已放弃',
  Active: '正常',
  Failing: '故障',
  Running: '运行中',
  Stopped: '已停止',
  Accepted: '已入账',
  'To be refunded': '待退款',

  // Overview
  Period: '时间范围',
  'Scheduled tasks': '待触发任务',
  'Orders so far': '累计订单',
  Placed: '已下单',
  'Orders per second': '每秒订单量',
  'Orders per 5 seconds': '每 5 秒订单量',
  'Orders per minute': '每分钟订单量',
  'No orders in this period': '这段时间没有订单',
  'Counted from {time}.': '自 {time} 起统计。',
  'There were too many events to read them all, so some counts are estimates.':
    '事件过多，未能全部读取，部分数字为估算值。',
  '{chart}. Highest: {peak}': '{chart}。最高：{peak}',
  'Deadline lateness': '到期触发延迟',
  'Slowest, within': '最慢不超过',
  'No deadline has fired since the console was opened': '打开控制台以来还没有到期触发',
  'Since the server started: half within {half}, 99% within {most}':
    '自服务启动以来：半数在 {half}内，99% 在 {most}内',
  'Needs attention': '待处理',
  'Nothing needs attention.': '一切正常，无需处理。',
  'Deadlines are running behind': '到期处理出现积压',
  'The server’s clock has jumped': '服务器时钟发生了跳变',
  'The nodes disagree on {setting}': '各节点的 {setting} 配置不一致',
  'The nodes disagree on {setting} of {name}': '各节点上 {name} 的 {setting} 配置不一致',
  'This namespace was restored from a backup.': '此命名空间已从备份恢复。',
  'No order from it expires before {time}, so that payments can be reported again.':
    '备份中的订单在 {time} 之前不会过期，以便重新上报付款。',
  'Check the payments made since the backup': '请核对备份之后的支付',
  'End the grace': '结束宽限期',
  'End the grace now?': '现在结束宽限期？',
  'Orders from the backup that are past their deadline expire, and release their stock.':
    '备份中已过截止时间的订单将过期并释放库存。',
  'The grace has ended.': '宽限期已结束。',
  'Failed refunds, still owed': '退款失败，尚未退还',
  'Refunds stalled at a provider': '退款在支付渠道受阻',
  'Refunds to return by hand': '需要人工退款',
  'Deliveries to {name} are failing': '{name} 投递失败',
  'Deliveries to {name} are paused': '{name} 已暂停投递',
  'Dead letters in {name}': '{name} 有死信',
  'Events waiting for {name}': '{name} 有事件积压',
  'The watch {name} is failing': '表监视 {name} 出现故障',
  'The watch {name} is paused': '表监视 {name} 已暂停',
  'No node reads the watch {name}': '没有节点在运行表监视 {name}',
  'The outbox {name} is failing': '发件箱 {name} 出现故障',
  'No node reads the outbox {name}': '没有节点在读取发件箱 {name}',
  'Live sales': '进行中的活动',
  'Latest events': '最新事件',
  'Order queued': '订单排队',
  'Order placed': '订单创建',
  'Order extended': '订单延期',
  'Order closing': '开始关单',
  'Order paid': '支付成功',
  'Order expired': '订单超时',
  'Order cancelled': '订单取消',
  'Order not served': '排队未抢到',
  'Task fired': '任务触发',
  'Stock changed': '库存变更',
  'Sale started': '活动开始',
  'Sale ended': '活动结束',
  'Refund due': '产生退款',
  'Refund returned': '退款成功',
  'Refund failed': '退款失败',
  'Refund stalled': '退款受阻',
  'Refund written off': '放弃退款',
  'Outbox row refused': '发件箱调用被拒绝',
  'Order edited': '订单修改',
  'Order paid in part': '部分支付',
  'Sale edited': '活动修改',
  'Sale paused': '活动暂停',
  'Sale resumed': '活动恢复',
  'SKU deleted': '删除 SKU',
  'Goods returned': '登记退货',
  'Nothing that this key can see needs attention.': '当前密钥可见的范围内没有待处理事项。',

  // Orders
  Order: '订单',
  Buyer: '买家',
  Items: '商品',
  Amount: '金额',
  'Placed at': '下单时间',
  Deadline: '支付截止',
  Timeline: '时间线',
  'Refunded on request': '商家已退金额',
  Refundable: '可退金额',
  'Order ID, buyer or transaction': '订单号、买家或支付流水号',
  'and {n} more': '另有 {n} 种',
  'No. {n}': '第 {n} 位',
  'No order matches': '没有匹配的订单',
  'Money that belongs to no order is under Refunds.': '无法对应订单的款项，请到“退款”中查看。',
  'No orders yet': '还没有订单',
  'They appear here as soon as your shop places them.': '商城下单后，订单会立即显示在这里。',
  'Cancel order': '取消订单',
  'Cancel order {id}?': '取消订单 {id}？',
  'Its stock is released, and a later payment becomes a refund. This cannot be undone.':
    '库存将被释放，之后到账的款项会转为退款。此操作无法撤销。',
  'The order has a payment code, so the buyer may be paying now. This cannot be undone.':
    '此订单已生成收款码，买家可能正在支付。此操作无法撤销。',
  'If the buyer pays now': '如果买家此时付款',
  'Keep the money': '收下款项',
  'Refund the money': '退还款项',
  'The order holds its stock until the code is withdrawn. If the money comes first, the order is paid, not cancelled.':
    '收款码关闭前订单仍占用库存。若款项先到账，订单会变为已支付，不会取消。',
  'The order is cancelled at once, and its stock is released. Any money that comes becomes a refund.':
    '订单立即取消并释放库存，之后到账的款项一律转为退款。',
  'The order is cancelled.': '订单已取消。',
  'The order is closing.': '正在关单。',
  'The order had already expired.': '订单此前已超时。',
  Extend: '延期',
  'Extend order {id}': '延长订单 {id} 的支付时间',
  'New deadline': '新的截止时间',
  'It is due to expire on {time}.': '订单将于 {time} 超时。',
  'A deadline can only move later.': '截止时间只能延后。',
  'The deadline is now {time}.': '截止时间已改为 {time}。',
  Refund: '退款',
  'Refund order {id}?': '为订单 {id} 退款？',
  'Put back in stock: {sku}': '退回库存：{sku}',
  'The payment provider is asked to return the money. This cannot be undone.':
    '将请求支付渠道原路退回款项。此操作无法撤销。',
  'The payment named no amount, so there is no limit to check.':
    '该笔支付没有上报金额，无法校验退款上限。',
  'This records the refund. Return the money yourself, then mark it as returned.':
    '这里只登记退款。请自行退还款项，再标记为已退款。',
  'Enter an amount, or put something back in stock.': '请输入退款金额，或填写退回库存的数量。',
  'The refund is recorded.': '退款已登记。',
  Version: '版本',
  'Items and charges': '商品与费用',
  Total: '小计',
  'Amount paid': '已付金额',
  'Still due': '待付金额',
  '{amount} paid': '已付 {amount}',
  'The order names no amount, so payments are not checked.': '订单没有金额，因此不校验支付金额。',
  'Set by the shop. The items and charges come to {amount}.':
    '金额由商家指定。商品与费用合计为 {amount}。',
  '{amount} has been paid in parts. Once the order is cancelled, each part becomes a refund.':
    '订单已部分支付 {amount}。取消后，每笔部分支付都会转为退款。',
  'Refund from': '退款来源',
  'Any part': '不指定',
  'The latest goes back first. Each part that is drawn on gets its own refund.':
    '从最后一笔支付退起，涉及的每笔支付各生成一笔退款。',
  'At most {max}: what was paid, less the refunds that are returned or still owed.':
    '最多 {max}：已付金额减去已退还和尚未退还的退款。',
  'A part that came through a provider is sent back through it, which cannot be undone. Return any other yourself, then mark it as returned.':
    '经支付渠道收到的部分将原路退回，且无法撤销。其余部分请自行退还，再标记为已退款。',
  Restock: '退回库存',
  'Restock order {id}?': '将订单 {id} 的商品退回库存？',
  'There is no money to refund. This only puts goods back in stock, and cannot be undone.':
    '没有可退的款项。此操作只把商品退回库存，且无法撤销。',
  'Enter a quantity to put back in stock.': '请填写退回库存的数量。',
  'The return of the goods is recorded.': '退货已登记。',
  '{sku} (sale {sale})': '{sku}（活动 {sale}）',

  // Editing an order
  'Edit order {id}': '编辑订单 {id}',
  'If the amount changes, any open payment code is closed, and money paid with it is refunded. An amount of 0 pays the order.':
    '金额变化后，已生成的收款码会被关闭，用旧码支付的款项将退还。金额为 0 时，订单直接变为已支付。',
  '{price} each': '单价 {price}',
  'Sale (optional)': '活动（选填）',
  'If empty, a new SKU comes from {sale} when that sells it.':
    '留空时，新增的 SKU 若在 {sale} 中有售，则按该活动购买。',
  Charges: '费用与优惠',
  Charge: '费用',
  'Add a charge': '添加费用',
  'Negative for a discount.': '优惠请填负数。',
  'If empty, it is worked out from the items and charges.': '留空则按商品与费用计算。',
  'Required, as the prices and charges do not account for it.':
    '必填：订单金额无法由商品与费用得出。',
  'The amount will be {amount}.': '保存后金额为 {amount}。',
  'The amount will be {amount}, so saving makes the order paid.':
    '保存后金额为 {amount}，订单将变为已支付。',
  '{amount} is less than the {paid} that has been paid in parts.':
    '{amount} 低于已部分支付的 {paid}。',
  'An order cannot lose its last item. Cancel it instead.':
    '不能移除订单的全部商品，请改为取消订单。',
  'Nothing has been changed.': '没有任何修改。',
  'The order is saved.': '订单已保存。',
  'The order is saved, and is now paid.': '订单已保存，并已变为已支付。',
  'The order is saved. Its amount is {amount}.': '订单已保存，金额为 {amount}。',

  // An order's story
  'Its turn in the queue came.': '排队已轮到，库存已锁定。',
  'The shop asked to cancel it.': '商城请求取消订单。',
  'The sale sold out before its turn came.': '轮到之前商品已售罄。',
  'The sale ended before its turn came.': '轮到之前活动已结束。',
  'The payment failed at the provider.': '支付渠道返回支付失败。',
  'Reason: {reason}': '原因：{reason}',
  'Cancellation requested': '请求取消',
  'The shop asked to cancel this order, but it was paid before that took effect.':
    '商城曾请求取消此订单，但款项在取消生效前已到账。',
  'Payment code issued': '生成收款码',
  'Payment code issued, now being withdrawn': '生成收款码（正在关闭）',
  'Payment code issued, later withdrawn': '生成收款码（现已关闭）',
  'Payment of {amount} received': '收到支付 {amount}',
  'Refund of {amount} recorded': '登记退款 {amount}',
  'Refund of {amount} returned': '已退款 {amount}',
  'Refund of {amount} failed': '退款 {amount} 失败',
  'Refund of {amount} written off': '退款 {amount} 已放弃',
  'The shop asked to refund {amount}.': '商家发起了 {amount} 的退款。',
  'A payment of {amount} arrived {gap} after the order expired.':
    '订单超时 {gap}后才收到 {amount} 的支付。',
  'A payment of {amount} arrived {gap} after the order was cancelled.':
    '订单取消 {gap}后才收到 {amount} 的支付。',
  'A payment of {amount} arrived while the order held no stock.':
    '收到 {amount} 的支付时，订单并未锁定库存。',
  'A second payment of {amount} arrived for an order that was already paid.':
    '订单已支付，又收到一笔 {amount} 的重复支付。',
  'The money is still owed: return it, then mark the refund as returned.':
    '款项尚未退还：请先退款，再标记为已退款。',
  'The refund goes through the payment provider, which has not confirmed it yet.':
    '退款经支付渠道办理，渠道尚未确认完成。',
  'The refund has stalled at the payment provider, so the buyer is still owed the money.':
    '退款在支付渠道受阻，仍欠买家这笔款项。',
  'The money was recorded as returned on {time}.': '款项已于 {time} 记为已退还。',
  'The refund was written off on {time}, so the buyer gets nothing from it.':
    '退款已于 {time} 放弃，买家不会收到这笔退款。',
  'The refund failed, so the buyer is still owed the money.': '退款失败，款项仍未退还给买家。',
  'The order still has its stock. A payment that arrives now still counts.':
    '订单仍占用库存，此时到账的付款仍然有效。',
  'No payment has been reported for this order.': '此订单没有收到任何支付。',
  'If the buyer was charged, search for the transaction number on their receipt: it may belong to another order.':
    '如果买家已被扣款，请用支付凭证上的流水号搜索，款项可能属于另一笔订单。',
  'By {who}': '操作人：{who}',
  'The order had expired, but its stock could be taken again.': '订单虽已超时，但重新锁定了库存。',
  'The deadline passed before it was paid.': '到截止时间仍未付清。',
  'The grace period ended before it was paid.': '宽限期结束仍未付清。',
  'There was nothing to pay.': '订单无需支付。',
  'Edited to version {n}': '订单修改（第 {n} 版）',
  'Changed: {what}': '修改内容：{what}',
  items: '商品',
  charges: '费用',
  amount: '金额',
  data: '数据',
  'Amount: {before} → {after}': '金额：{before} → {after}',
  'The new deadline is {time}.': '截止时间改为 {time}。',
  'Part payment of {amount} received': '收到部分支付 {amount}',
  'The gateway took it on {time}.': '支付网关于 {time} 扣款。',
  'What was paid in parts covers the new amount.': '已收到的部分支付足以付清新的金额。',
  'Refund of {amount} retried': '重试退款 {amount}',
  'Refund of {amount} stopped': '停止退款 {amount}',
  'Refund of {amount} has still not gone through': '退款 {amount} 仍未完成',
  'An attempt to refund {amount} met an error': '尝试退款 {amount} 时出错',
  'News of the refund of {amount}': '退款 {amount} 有新情况',
  'One share of a refund that the shop asked for is {amount}.':
    '商家发起的退款中，有一笔为 {amount}。',
  'One share of a request for {amount}': '属于一笔共 {amount} 的退款申请',
  'The buyer paid {amount}, but the order is in {currency}.':
    '买家支付了 {amount}，但订单币种为 {currency}。',
  'The buyer paid {amount}, which was not the amount due.': '买家支付了 {amount}，与应付金额不符。',
  'The buyer paid {amount} when {due} was due.': '买家支付了 {amount}，而当时应付 {due}。',
  'A payment of {amount} arrived, but could not pay the order.':
    '收到 {amount} 的支付，但未能用于此订单。',
  'A part of {amount} was paid, but the order closed before it was paid in full.':
    '已部分支付 {amount}，但订单在付清前关闭。',

  // Payments
  'Money received for orders. An accepted payment stays so here, even if the shop later refunds it.':
    '各订单收到的款项。已入账的款项即使之后由商家退款，这里仍显示为已入账。',
  'No payments here': '暂无收款',
  'Any provider, or none': '全部来源',
  'Reported by the shop': '商城上报',
  'Part payment': '部分支付',
  'Gateway’s time': '网关扣款时间',
  'Gateway’s time (optional)': '网关扣款时间（选填）',
  Report: '上报',
  'Report a payment': '上报支付',
  'Report a payment for order {id}': '为订单 {id} 上报支付',
  'This records money that you have received. If it is too late, or not what is due, it becomes a refund. This cannot be undone.':
    '登记你已收到的款项。若已来不及支付订单，或与应付金额不符，将转为退款。此操作无法撤销。',
  'It is a part of the amount': '这是部分支付',
  'The order waits for the rest. If it closes first, the part becomes a refund.':
    '订单继续等待余款。若付清前订单关闭，这笔款项将转为退款。',
  'The order is paid.': '订单已支付。',
  'The part is recorded.': '部分支付已登记。',
  'The payment could not pay the order, and is recorded as a refund.':
    '这笔款项无法用于此订单，已登记为退款。',
  'Report a charge': '上报合并支付',
  'Report one charge for several orders': '上报多个订单的合并支付',
  'The amount must be what the orders come to. A share that is too late, or in another currency than its order, becomes a refund. This cannot be undone.':
    '金额必须等于各订单应付金额之和。来不及支付或币种不符的份额将转为退款。此操作无法撤销。',
  'Add an order': '添加订单',
  'Name at least one order.': '请至少填写一个订单。',
  'The order {id} is in {currency}. Nothing was recorded.':
    '订单 {id} 的币种是 {currency}，未登记任何款项。',
  'Recorded. Orders that it paid: {paid}. Shares that became refunds: {refunds}.':
    '已登记：{paid} 个订单支付成功，{refunds} 份转为退款。',

  // Refunds
  Reason: '原因',
  Transaction: '支付流水号',
  Provider: '支付渠道',
  'Trade number': '商户订单号',
  'Refund number': '商户退款单号',
  'Asked for by the shop': '商家发起',
  'Paid too late': '关单后支付',
  'Wrong amount paid': '支付金额不符',
  'Paid twice': '重复支付',
  'Paid for no known order': '找不到对应订单',
  'A refund is owed until it has been returned or written off, even if it has failed.':
    '退款在退还或放弃之前都算未退还，退款失败的也不例外。',
  Owed: '未退还',
  'No refund is owed': '没有未退还的退款',
  'Note: {note}': '备注：{note}',
  'No refunds here': '暂无退款',
  'Mark as returned': '标记为已退款',
  'Mark as failed': '标记为失败',
  'Has {amount} gone back to the buyer?': '{amount} 已退还给买家？',
  'Did the refund of {amount} fail?': '{amount} 的退款失败了？',
  'This moves no money: it records that you have returned it. This cannot be undone.':
    '此操作不会转账，只记录你已完成退款，且无法撤销。',
  'It is still owed. It can be retried, marked as returned or written off later.':
    '这笔款项仍需退还，之后可以重试、标记为已退款或放弃退款。',
  'The refund is marked as returned.': '已标记为已退款。',
  'The refund is marked as failed.': '已标记为退款失败。',
  'Write off': '放弃退款',
  'Write off {amount}?': '放弃退还 {amount}？',
  'The buyer gets nothing from this refund, and it is no longer owed. This cannot be undone.':
    '放弃后买家不会收到这笔退款，它也不再计入未退还。此操作无法撤销。',
  'If the provider had accepted it, the provider may still pay it.':
    '如果支付渠道此前已受理，渠道仍可能退还这笔款项。',
  'The refund is written off.': '退款已放弃。',
  Retry: '重试',
  'Retry the refund of {amount}?': '重试 {amount} 的退款？',
  'Send back': '原路退回',
  'Send {amount} back to its payer?': '将 {amount} 原路退回给付款人？',
  'This moves no money: the refund waits again for you to return it by hand.':
    '此操作不会转账，只是让这笔退款重新等待人工退还。',
  'It is sent to the provider now, under the same number, instead of at its next try.':
    '不再等待下一次自动重试，立即以原退款单号向支付渠道发起。',
  'The provider is asked to return the money. If you have returned it in another way, the buyer gets it twice.':
    '将请求支付渠道退还款项。如果你已通过其他方式退还，买家会收到两次退款。',
  'The refund waits to be returned by hand.': '退款已转为待人工退款。',
  'The refund is being sent to the provider.': '正在向支付渠道发起退款。',
  Stop: '停止',
  'Stop sending the refund of {amount}?': '停止发起 {amount} 的退款？',
  'It becomes a failed refund, and is still owed. Stopping cannot take back what the provider has accepted: check there before you return the money in another way.':
    '退款将转为失败，款项仍需退还。支付渠道已受理的退款无法撤回：改用其他方式退还前，请先到渠道核实。',
  'The refund is no longer being sent.': '已停止发起这笔退款。',
  'The refund has changed in the meantime: it is now “{state}”.':
    '这笔退款的状态已经变化，现在是“{state}”。',
  'That was recorded on {time}.': '记录时间：{time}。',
  '{who} recorded that on {time}.': '由 {who} 于 {time} 记录。',
  'Part payment of an order that closed': '部分支付后订单关闭',
  'Split from the refund {id}': '拆分自退款 {id}',
  'No money to return': '无需退款',

  // Sales
  Sale: '活动',
  Current: '当前',
  Starts: '开始时间',
  Ends: '结束时间',
  'Starts in': '距开始',
  'Ends in': '距结束',
  Progress: '进度',
  'Latest orders': '最新订单',
  'No recent orders': '最近没有订单',
  '{sold} of {quantity} sold · {held} held · {queued} queued':
    '已售 {sold} / {quantity} · 锁定 {held} · 排队 {queued}',
  'No sales here': '暂无活动',
  'A sale offers a fixed quantity to a crowd, with a limit per buyer and a fair queue.':
    '秒杀活动限量发售，支持每人限购和公平排队。',
  'New sale': '新建活动',
  'Edit sale': '编辑活动',
  Quantity: '数量',
  'Own limit': '单独限购',
  'Add an item': '添加商品',
  'Limit per buyer': '每人限购',
  'Of each item without its own limit.': '适用于未单独限购的每种商品。',
  'Time to pay': '支付时限',
  'Unpaid orders per buyer': '每人未支付订单上限',
  'Queue limit': '排队上限',
  'More settings': '更多设置',
  'The quantities are set aside from stock as soon as you save.':
    '保存后，活动数量会立即从库存中划出。',
  'A sale needs at least one item.': '活动至少需要一种商品。',
  'The end must be after the start.': '结束时间必须晚于开始时间。',
  'Someone else has edited this sale. Close this and look again.':
    '其他人修改了此活动，请关闭后重新查看。',
  'The sale is saved.': '活动已保存。',
  Pause: '暂停',
  'Pause {name}?': '暂停“{name}”？',
  Resume: '恢复',
  'Resume {name}?': '恢复“{name}”？',
  'End sale': '结束活动',
  'End {name} now?': '立即结束“{name}”？',
  'New orders are refused and the queue stands still. Orders that hold stock can still be paid.':
    '暂停后不再接受新订单，队列停止前进；已锁定库存的订单仍可支付。',
  'Buyers can order again, and the queue moves on.': '买家可以继续下单，队列继续前进。',
  'Unsold units go back to stock, and everyone in the queue is turned away. This cannot be undone.':
    '未售出的商品退回库存，排队中的订单全部失效。此操作无法撤销。',
  'The sale is paused.': '活动已暂停。',
  'The sale has resumed.': '活动已恢复。',
  'The sale has ended.': '活动已结束。',
  'Each SKU’s own': '跟随各 SKU',
  'This price is now read as its label says. Check it, and save again.':
    '此价格的单位已变为标签所示，请核对后再次保存。',

  // Stock
  SKU: 'SKU',
  Price: '价格',
  'On hand': '在库',
  Available: '可售',
  Held: '已锁定',
  'In sales': '活动占用',
  Sold: '已售',
  'No stock yet': '还没有库存',
  'Add a SKU, or import a spreadsheet:': '请新建 SKU，或导入表格：',
  'New SKU': '新建 SKU',
  'Edit SKU': '编辑 SKU',
  'Including units that are held or in sales.': '包含已锁定和活动占用的数量。',
  '{sku} is saved.': '{sku} 已保存。',
  Adjust: '调整',
  'Adjust {sku}': '调整 {sku} 的库存',
  Change: '增减数量',
  'Such as 20 for a delivery, or -3 for breakage.': '例如到货填 20，破损填 -3。',
  'This adds to or takes from the count, whatever sells in the meantime.':
    '在当前库存上增减，不受期间销售的影响。',
  'Zero changes nothing.': '增减数量不能为 0。',
  '{sku} now has {n} on hand.': '{sku} 当前在库 {n} 件。',
  'Show prices without a currency in': '未设币种的价格显示为',
  'No currency set': '未设币种',
  'Each order’s own': '跟随各订单',
  'Do not count it': '不计库存',
  'For goods that never sell out, such as downloads. Any count that it has is dropped.':
    '适用于不会售罄的商品，例如数字内容。已有的库存数量将被清除。',
  'Not counted': '不计库存',
  Unlimited: '不限量',
  'Delete {sku}?': '删除 {sku}？',
  'Its name, price and count are dropped, and it can no longer be ordered. Its orders can still be read and refunded.':
    '名称、价格和库存数量将被清除，之后不能再下单。已有订单仍可查看和退款。',
  '{sku} is deleted.': '{sku} 已删除。',

  // Tasks
  Task: '任务',
  Due: '触发时间',
  'Task ID or topic': '任务编号或事件主题',
  'No tasks here': '暂无任务',
  'A task is a deadline with data, such as confirming receipt in 7 days.':
    '定时任务会在到期时带着数据触发，例如 7 天后自动确认收货。',
  Reschedule: '改期',
  'Reschedule task {id}': '修改任务 {id} 的触发时间',
  'A time in the past makes it fire at once.': '如果填写过去的时间，任务会立即触发。',
  'The task is now due on {time}.': '任务将于 {time} 触发。',
  'Cancel task': '取消任务',
  'Cancel task {id}?': '取消任务 {id}？',
  'It will never fire, and its ID cannot be used again. This cannot be undone.':
    '任务将不再触发，其编号也不能再次使用。此操作无法撤销。',
  'The task is cancelled.': '任务已取消。',

  // Watches and outboxes
  Watch: '表监视',
  Outbox: '发件箱',
  Outboxes: '发件箱',
  'A row of a watch’s query fires when it is due. It counts as cancelled if it was read ahead, and had left the result by then.':
    '表监视查询到的每一行会在到期时触发。已被预读、到期时却不再符合查询条件的行，计为“已取消”。',
  'On {host}': '所在主机：{host}',
  'Last on {host}': '最后所在主机：{host}',
  'Last pass': '最近一轮扫描',
  'None yet': '尚无',
  '1 row in {took}': '1 行，用时 {took}',
  '{n} rows in {took}': '{n} 行，用时 {took}',
  'Backlog of overdue rows': '有到期的行积压',
  'Calls made': '调用成功',
  'Calls refused': '调用被拒绝',
  'No row fires while it is paused. Those that have fired are still delivered.':
    '暂停期间不会触发任何行；已触发的仍会继续投递。',
  'Rows that fell due meanwhile, and still match the query, will fire at the watch’s rate.':
    '暂停期间到期且仍符合查询条件的行，将按配置的速率触发。',
  'The watch is paused.': '表监视已暂停。',
  'The watch is no longer paused.': '表监视已取消暂停。',
  'No watches yet': '还没有表监视',
  'A watch can close unpaid orders in your own table. Declare one in the configuration file:':
    '表监视可以直接关闭你自己订单表中的未支付订单。请在配置文件中声明：',
  'Then see what it would do, before it runs:': '正式运行前，先看看它会做什么：',
  'No outboxes yet': '还没有发件箱',
  'An outbox makes the calls that your shop writes to a table, in its own transactions:':
    '商城在自己的事务中把调用写入一张表，再由发件箱执行：',

  // Subscriptions
  Subscription: '订阅',
  Lag: '积压',
  'In flight': '投递中',
  Delivered: '已投递',
  'Dead letters': '死信',
  'Last error': '最近错误',
  Event: '事件',
  Attempts: '尝试次数',
  Target: '投递目标',
  'Event types': '事件类型',
  Topics: '事件主题',
  'Lag is the number of events that a subscription has yet to get through.':
    '“积压”是订阅尚未处理完的事件数。',
  'No subscriptions yet': '还没有订阅',
  'They carry events to your shop. Declare one in the configuration file:':
    '订阅会把事件投递给你的商城。请在配置文件中声明：',
  'No dead letters': '没有死信',
  'An event that runs out of attempts is kept here.': '用尽重试次数的事件会保存在这里。',
  Replay: '重新投递',
  'Replay all': '全部重新投递',
  'Replay event {n}?': '重新投递事件 {n}？',
  'Replay every dead letter of {name}?': '重新投递 {name} 的全部死信？',
  'They are delivered again with the same IDs, possibly after newer events.':
    '事件会以原来的 ID 再次投递，可能晚于更新的事件到达。',
  'The replay has started.': '已开始重新投递。',
  'While it is paused, events wait in the log. None is lost.':
    '暂停期间事件保留在日志中，不会丢失。',
  'Deliveries have resumed.': '投递已恢复。',
  'Deliveries are paused.': '投递已暂停。',

  // Refusals
  'The server refused: {detail}': '服务器拒绝了请求：{detail}',
  'The server does not answer. Check that it is running, and your network.':
    '服务器没有响应。请确认服务正在运行，并检查网络。',
  'The server is at its limit, and did nothing. Try again shortly.':
    '服务器繁忙，请求未执行，请稍后重试。',
  'The store does not answer. A change may or may not have been made: try again.':
    '存储没有响应，无法确定修改是否生效，请重试。',
  'The server does not know this API key.': 'API 密钥无效。',
  'Nothing has this ID in this namespace. Closed records go after the retention period.':
    '当前命名空间中没有这个编号。已关闭的记录会在保留期后清除。',
  'An earlier try went through with other values. Close this and check the result.':
    '之前的一次提交已生效，且内容不同。请关闭后核对结果。',
  'There is no SKU {sku}. Add it under Stock first.': 'SKU {sku} 不存在，请先在“库存”中新建。',
  'Only {available} of {sku} are available.': '{sku} 只有 {available} 件可售。',
  'The count changed to {on_hand} while you were editing. Save again to overwrite it.':
    '编辑期间在库数量已变为 {on_hand}。再次保存将覆盖该数量。',
  'That would leave fewer units of {sku} than orders and sales have taken.':
    '{sku} 的数量不能少于订单和活动已占用的数量。',
  'The order has been paid. Refund it instead.': '订单已支付，请改为退款。',
  'The order is no longer waiting for payment.': '订单已不是待支付状态。',
  'The payment provider already has this deadline, and cannot change it.':
    '截止时间已提交给支付渠道，无法再修改。',
  'With earlier refunds, that is more than was paid or bought.':
    '加上之前的退款，已超出支付金额或购买数量。',
  'The sale has started, so its start cannot move to the future. Pause it instead.':
    '活动已开始，不能再推迟开始时间，请改用暂停。',
  'The sale has ended, which is final.': '活动已结束，无法再修改。',
  'Someone else has rescheduled this task. Close this and look again.':
    '其他人修改了此任务的时间，请关闭后重新查看。',
  'The task has been cancelled.': '任务此前已被取消。',
  'The task has already fired.': '任务已经触发。',
  'Too many events are unacknowledged. Try again once some are delivered.':
    '未确认的事件过多，请等部分事件投递后再试。',
  'The server is still building the index for this list. Try again shortly.':
    '服务器仍在为此列表建立索引，请稍后重试。',
  'There is no order {order} in this namespace.': '当前命名空间中没有订单 {order}。',
  'This transaction was already reported with other details, for the order {order}.':
    '此流水号已为订单 {order} 上报过，且内容不同。',
  '{sku} cannot be ordered from the sale {sale}.': '无法从活动 {sale} 购买 {sku}。',
  'There are not enough units of {sku}.': '{sku} 的库存不足。',
  'Other orders hold the remaining units of {sku}, or are queued for them.':
    '{sku} 的剩余库存已被其他订单锁定，或有订单在排队。',
  'The server has no count for this SKU now. Save again to give it yours.':
    '此 SKU 目前不计库存。再次保存将改为你填写的数量。',
  '{sku} is in use: orders hold {held}, and sales have set aside {allotted}. It can be deleted once both are 0.':
    '{sku} 正在使用：订单锁定 {held} 件，活动占用 {allotted} 件。两者都为 0 后才能删除。',
  '{sku} is priced in another currency than the order.': '{sku} 的币种与订单不同。',
  'The order {order} is in another currency than the first. Nothing was recorded.':
    '订单 {order} 的币种与第一个订单不同，未登记任何款项。',
  '{sku} has no price, so the amount cannot be worked out. Enter the amount.':
    '{sku} 没有价格，无法计算金额，请直接填写金额。',
  'The order has been edited since this dialog opened, and is now at version {version}. These changes were not saved. Close this and look again.':
    '打开此窗口后订单已被修改，现为第 {version} 版。本次修改未保存，请关闭后重新查看。',
  'The amount would be less than has been paid in parts. To refund those, cancel the order.':
    '金额不能低于已部分支付的款项。如需退还，请取消订单。',
  'That is not what these orders come to, less any part payments. Nothing was recorded.':
    '金额不等于这些订单扣除部分支付后的合计，未登记任何款项。',
  'The order {order} has no amount, so its share is not known. Nothing was recorded.':
    '订单 {order} 没有金额，无法确定其份额，未登记任何款项。',
  'That is more of {sku} than one buyer may have in the sale {sale}.':
    '{sku} 的数量超过了活动 {sale} 的每人限购。',
  'The buyer has as many unpaid orders as the sale {sale} allows.':
    '该买家的未支付订单已达到活动 {sale} 的上限。',
  'The sale has not started.': '活动尚未开始。',
};
