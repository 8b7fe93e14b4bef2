//! Function words that say little of a text's subject. Negations are not among them: they turn its meaning round.

pub const ENGLISH: &str = "\
    a about above after again all also am an and any are as at be because been before being below between both by can \
    could did do does doing down during each for from further had has have having he he'd he'll he's her here here's \
    hers herself him himself his how i i'd i'll i'm i've if in into is it it'll it's its itself just let's may me might \
    must my myself now of off on once onto or other our ours ourselves out over own same shall she she'd she'll she's \
    should so some such than that that's the their theirs them themselves then there there's these they they'd they'll \
    they're they've this those through to under until up upon us was we we'd we'll we're we've were what what's when \
    where whether which while who who's whom whose why will with within would you you'd you'll you're you've your yours \
    yourself yourselves";

pub const CHINESE: &str = "\
    的 地 得 了 着 过 是 在 和 与 及 以及 或 或者 而 而且 并 并且 就 都 也 又 还 把 被 让 给 对 对于 关于 从 向 往 到 于 为 为了 \
    以 之 其 所 所以 因为 因此 由于 如果 那么 然后 于是 吗 呢 吧 啊 呀 哦 嗯 啦 嘛 哈 么 我 你 您 他 她 它 我们 你们 他们 她们 \
    它们 咱们 自己 这 那 这个 那个 这些 那些 这里 那里 这样 那样 这么 哪 哪里 哪个 什么 怎么 谁 个 一个 一些 一 些 等 等等 各 每 \
    有 会 要 将 已 已经 就是 还是 还有 其他 其中 之后 之前 的话 来 去 上 下 中 里";
