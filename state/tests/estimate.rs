//! The estimate against o200k. `--nocapture` prints the table.

#![allow(clippy::disallowed_macros)]

use crystal_state::tokens::estimate;

const CHINESE: &str = "\
昨天晚上部署之后，订单服务的响应时间从八十毫秒涨到了将近两秒。我先看了监控，发现数据库连接池一直是满的，但是慢查询日志里什么都没有。\
后来才注意到，新加的重试逻辑在请求失败的时候没有释放连接，所以每失败一次就会多占用一个，直到整个池子被耗尽为止。\n\
请你先不要改动公共接口，只修复连接泄漏的问题，并且补上一个能够重现它的测试。测试里不要真的访问网络，可以用本地的假服务器代替。\
如果发现别的模块也有同样的写法，把文件名列出来告诉我，等我确认以后再一起修改。\n\
另外，配置文件里的超时时间目前写死成了三十秒，这个数字是两年前定下来的，已经没有人记得原因了。我们打算把它改成可以通过环境变量覆盖，\
默认值保持不变，这样线上的机器就不会受到影响。改完之后记得更新文档，说明新的变量叫什么名字、单位是什么、填错了会出现怎样的提示。\n\
最后一件事：提交之前运行一遍完整的测试，把失败的用例和错误信息原样贴出来，不要为了让测试通过而删除断言。";

#[test]
fn the_estimate_is_at_most_a_fifth_high_and_never_low() {
    let mut random = fastrand::Rng::with_seed(1);
    let hex: String = (0..200).map(|_| format!("{:032x}\n", random.u128(..))).collect();
    let samples = [
        ("English", [include_str!("../src/prompt/work.md"), include_str!("../src/prompt/compact.md")].concat()),
        ("Rust", [include_str!("../src/turn/mod.rs"), include_str!("../src/exchange.rs")].concat()),
        ("JSON", include_str!("../src/catalogue/catalogue.json").into()),
        ("Chinese", CHINESE.into()),
        ("hex", hex),
    ];
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let ratios = samples.map(|(kind, text)| {
        let (estimated, counted) = (estimate(&text), tokenizer.encode_ordinary(&text).len());
        let ratio = estimated as f64 / counted as f64;
        println!("{kind}: {counted} tokens, estimated at {estimated}, {ratio:.2}");
        ratio
    });
    assert!(ratios.iter().all(|ratio| (1.0..=1.2).contains(ratio)), "{ratios:?}");
}
