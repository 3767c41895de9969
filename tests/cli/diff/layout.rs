//! How a diff of real size is laid out.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, column};

fn image(digit: char) -> String {
    format!("registry.example.com/release@sha256:{}", digit.to_string().repeat(64))
}

fn script(word: &str) -> String {
    (0..30).map(|index| format!("echo {word} step {index}\n")).collect()
}

/// The sources of one release: a template with the OS image, a tool's image in three places, and a user's script.
fn sources(word: &str, os: char, tool: char) -> [Value; 2] {
    let (padding, tool) = ("--option ".repeat(30), image(tool));
    let mut template = with_files(
        "00-master",
        [file("/usr/local/bin/stock.sh", script(word)), file("/etc/crio/crio.conf.d/a", format!("image = '{tool}'\n"))],
    );
    let unit =
        |name: &str, command: &str| json!({"name": name, "contents": format!("[Service]\nExecStart={command}\n")});
    template["spec"]["config"]["systemd"] = json!({"units": [
        unit("a.service", &format!("/bin/podman pull '{tool}'")),
        unit("b.service", &format!("/bin/podman run {tool} start")),
        unit("c.service", &format!("/bin/c {padding}--level={word} {padding}")),
    ]});
    template["spec"]["osImageURL"] = image(os).into();
    template["metadata"]["ownerReferences"] =
        json!([{"kind": "ControllerConfig", "name": "machine-config-controller"}]);
    [template, with_files("50-site", [file("/usr/local/bin/site.sh", script(word))])]
}

/// `diff old.json new.json --in sources.json` is an upgrade.
pub fn upgrade() -> Sandbox {
    let (sandbox, new) = (Sandbox::new(), sources("new", '2', 'b'));
    sandbox
        .write_json("old.json", &render(&sources("old", '1', 'a'), "4.18"))
        .write_json("new.json", &render(&new, "4.18"))
        .write_json("sources.json", &list(new));
    sandbox
}

pub const UPGRADE: &str = "diff old.json new.json --in sources.json --release 4.18";

#[test]
fn an_upgrade_starts_with_the_users_change_and_the_image_and_folds_stock_scripts() {
    let sandbox = upgrade();
    let text = sandbox.run(UPGRADE).exits(1).says("decided by osImageURL").stdout.clone();
    let titles = ["~ /usr/local/bin/site.sh", "~ osImageURL", "one value replaced in 3 places", "Folded", "stock.sh"];
    assert!(titles.map(|title| text.find(title).expect(title)).is_sorted(), "{text}");
    assert_eq!((text.matches(&image('b')).count(), text.matches("echo new step 7").count()), (1, 1), "{text}");
    sandbox.run(&format!("{UPGRADE} --path stock.sh")).says("+ echo new step 7");
    let changes = sandbox.run(&format!("{UPGRADE} -o json")).json()["changes"].clone();
    assert_eq!(column(&changes, "target").len(), 7);
    let os_image = changes.as_array().unwrap().iter().find(|change| change["target"] == "osImageURL").unwrap();
    assert_eq!(os_image["source"], Value::Null);
}

#[test]
fn a_long_value_is_shortened_around_its_marked_change() {
    let sandbox = upgrade();
    let output = sandbox.run(&format!("{UPGRADE} --path c.service"));
    output.says("--option --level=old --option").says("--option --level=new --option");
    assert!(output.stdout.lines().all(|line| line.chars().count() < 150), "{}", output.stdout);
    sandbox.run(&format!("{UPGRADE} --color always")).says("\x1b[7m\x1b[32mnew\x1b[0m");
    sandbox.run(&format!("{UPGRADE} -o html")).says("--level=<mark>new</mark>").says("release 4.18");
}

#[test]
fn lines_past_the_limit_are_counted() {
    let sandbox = Sandbox::new();
    sandbox
        .write_json("old.json", &with_files("a", [file("/etc/a", "a b\n".repeat(7000))]))
        .write_json("new.json", &with_files("a", [file("/etc/a", "c d\n".repeat(6000))]));
    let output = sandbox.run("diff old.json new.json");
    output.says("7000 lines removed, 6000 lines added").says("- (2000 more, not listed) + (1000 more, not listed)");
}
