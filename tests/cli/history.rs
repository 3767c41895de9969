use serde_json::json;

use crate::support::{Sandbox, column};

#[test]
fn history_is_in_order_with_changes_and_impact() {
    let sandbox = Sandbox::with("incident");
    let renders = &sandbox.run("history must-gather --pool master -o json").exits(0).json()["pools"][0]["renders"];
    assert_eq!(column(renders, "created"), ["2026-05-04T09:06:00Z", "2026-05-04T10:40:00Z"]);
    assert_eq!(
        (column(&renders[1]["changes"], "target"), &renders[1]["impact"]["action"]),
        (vec!["/etc/containers/registries.conf"], &json!("reload"))
    );
    sandbox.run("history must-gather --pool worker").exits(2);
}
