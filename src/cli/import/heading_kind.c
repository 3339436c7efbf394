#include "cli/import/heading_kind.h"

#include <regex.h>

#include "base/invariant.h"
#include "cli/import/vocabulary.h"

/* clang-format off */
#define STATE "(status|state$|state[^m]|状态|狀態|状況|ステータス|상태|statut|estado|stato$|situa|" \
              "zustand|татус)"
#define TIME  "(time$|time[^s]|timestamp|date|(at|on)($|\\(|utc|gmt))"
#define STATE_OF(subjects) "(" subjects ").*" STATE "|" STATE ".*(" subjects ")"

/* Extended regular expressions for a normalised heading. The first that matches decides. */
static const struct rule {
    enum heading_kind kind;
    const char *pattern;
} rules[] = {
    /* States, by what they are the state of. */
    {HEADING_STATE_OR_PLACE, "^state(code|name)?$"},
    {HEADING_IRRELEVANT,
     "(ship|deliver)[a-z]*state(code|name)?$|^state.*(billing|shipping|province)"},
    {HEADING_IRRELEVANT, STATE ".*(date|time|changed|history|url|时间|日期)"},
    {HEADING_STATE,
     "(order|post|pay|paid|payment|financial|trade|transaction|zahlungs|bestell)" STATE "|"
     "(订单|訂單|注文|支付|付款|收款|交易)(的|当前)?" STATE "|"
     "^(current|当前)?" STATE "(name|text|label|desc|id|名称|描述)?$|"
     STATE "(of|de|du|dela|del|do)(order|payment|commande|paiement|pedido|pago|pagamento)|"
     "(支付|付款)(情况|结果)|pay(ment)?result|订单(进度|阶段)|order(stage|phase)"},
    {HEADING_CLOSED,
     "^(is|has)?(cancell?ed|closed|voided|expired|deleted)\\??$|^is(cancel|del|delete)$|"
     "^del(ete)?(flag|status)$|是否已?(取消|关闭|删除|作废)|^已(取消|关闭)$"},
    {HEADING_AFTER_PAYMENT,
     STATE_OF("shipping|shipment|^ship|fulfil|deliver|logistic|refund|return|aftersale|"
              "物流|发货|配送|收货|退款|退货|售后")},
    {HEADING_IRRELEVANT,
     STATE_OF("bill|address|customer|receiver|recipient|province|invoice|comment|ping|"
              "review|confirm|print|sync|export|risk|tax|stock|product|user|member|mail|"
              "发票|开票|评价|审核|打印|同步|结算|成团|拼团|拼单|抽奖|商品|库存|会员")},
    {HEADING_OTHER_STATE, STATE "|^(stage|phase|step|progress|进度|阶段)$"},

    /* Deadlines and start times: a value in one does not show that anything was paid or closed. */
    {HEADING_IRRELEVANT,
     "due|deadline|expir|timeout|before|until|latest|limit|auto|expected|estimated|next|"
     "截止|过期|超时|最晚|最迟|最后(支付|付款)|剩余|结束|[有失]效|自动|预计|承诺|期限|应付|"
     "(pay|payment|支付|付款)(creat|start|创建|发起)|(out|merchant)tradeno"},

    {HEADING_PAID_FLAG,
     "^(is|has|order)?(paid|payed)(flag)?\\??$|^ispay$|^payflag$|"
     "^pay(ment)?(received|completed?|success|done|confirmed|made)\\??$|"
     "是否已?(支付|付款|收款|到账)|^已(支付|付款|收款)$"},
    {HEADING_PAID,
     "(paid|payed|captured|settled)" TIME "|(time|date|gmt)(of)?(paid|pay)|"
     "pay(ment)?(success|completed?|confirm(ed)?|finish(ed)?|received)?" TIME "|"
     "(支付|付款|收款|到账|支払|入金).*(时间|日期|時間|日時|日$)|bezahltam|zahlungsdatum"},
    {HEADING_CLOSED,
     "(cancell?(ed|ation)?|closed?|void(ed)?|deleted?)(" TIME "|reason)|"
     "(time|date|gmt|reason)(of|for)?(cancel|close)|cancell?edby|"
     "(取消|关闭|删除|作废|撤销)(订单)?(时间|日期|原因|人)|キャンセル(日|理由)"},

    {HEADING_IRRELEVANT,
     "method|gateway|terms|source|medium|utm|campaign|channel|mail|title|name$|url|points|"
     "方式|渠道|来源|标题|名称|积分|公司"},
    {HEADING_AFTER_PAYMENT,
     "(shipped|fulfilled|completed?|delivered|refund(ed)?|finish(ed)?)" TIME "|"
     "date(shipped|completed)|shiptime|tracking(no|number)|refund(ed)?(amount|total|fee)|"
     "(amount|total)refunded|(发货|完成|收货|成功|退款)(时间|日期)|退款金额|(物流|快递|运)单号"},
    {HEADING_PAYMENT_DETAIL,
     "paid|cancel|取消|(amount|total)received|received(amount|total)|^(payment|付款|支付)$|"
     "transaction(id|no|number)|tradeno|^pay(ment)?(id|no|ref)|"
     "实付|实际支付|实收|已付|(支付|付款)金额|成交时间|支付单号|(支付|交易)流水|交易单?号"},
    {HEADING_ADDRESS, "address|street|city|zip|postcode|postalcode|province|country|地址"},
};
/* clang-format on */

static void apply(const struct rule *rule, const char **words, enum heading_kind *kinds,
                  size_t count)
{
    regex_t regex;
    int fault = regcomp(&regex, rule->pattern, REG_EXTENDED | REG_NOSUB);

    INVARIANT(fault == 0);
    for (size_t i = 0; i < count; i++) {
        if (kinds[i] == HEADING_UNKNOWN && regexec(&regex, words[i], 0, NULL, 0) == 0) {
            kinds[i] = rule->kind;
        }
    }
    regfree(&regex);
}

enum heading_kind *heading_kinds(struct cells headings, struct arena *arena)
{
    enum heading_kind *kinds = ARENA_NEW(arena, enum heading_kind, headings.count);
    const char **words = ARENA_NEW(arena, const char *, headings.count);

    for (size_t i = 0; i < headings.count; i++) {
        words[i] = vocabulary_normalise(headings.at[i], arena);
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        apply(&rules[i], words, kinds, headings.count);
    }
    return kinds;
}
