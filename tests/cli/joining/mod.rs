//! Machines that fail before they have a Node, and logs that are read as a history.

mod bundles;
mod history;
mod pastes;
mod pointers;

use serde_json::Value;

use crate::support::{CommandOutput, Sandbox, column};

const SERVER: &str = "https://api-int.lab.example.com:22623";

fn pasted(text: &str, flags: &str) -> CommandOutput {
    Sandbox::new().pipe(text.as_bytes(), &format!("explain - {flags}"))
}

/// Returns the class of each incident in the output of `explain -o json`.
fn classes(output: &CommandOutput) -> Vec<String> {
    let report = output.json();
    let others: Value =
        report["incidents"].as_array().unwrap().iter().filter(|own| own["kind"] == "other").cloned().collect();
    column(&others, "class").into_iter().map(str::to_owned).collect()
}

/// Returns the two lines of a console for one request of Ignition. `outcome` begins with `result:` or `error:`.
fn request(pool: &str, attempt: usize, outcome: &str) -> String {
    let url = format!("{SERVER}/config/{pool}");
    let outcome = outcome.replace("error:", &format!("error: Get \"{url}\":"));
    format!(
        "[  {attempt}.100000] ignition[665]: GET {url}: attempt #{attempt}\n[  {attempt}.200000] ignition[665]: GET {outcome}\n"
    )
}

/// Returns the config server's lines for one request at `time`. `error` is empty if it succeeds.
fn served(time: &str, pool: &str, error: &str) -> String {
    let head = |level| format!("2025-03-01T{time}:00.100000000Z {level}0301 {time}:00.100000       1 api.go:116]");
    let request = format!(
        "{} Pool \"{pool}\" requested by address:\"192.0.2.12:44718\" User-Agent:\"Ignition/2.20.0\"\n",
        head('I')
    );
    if error.is_empty() {
        return request;
    }
    format!(
        "{request}{} couldn't get config for req: {{machineConfigPool:{pool} version:0xc000a1e2c0}}, error: {error}\n",
        head('E')
    )
}

const EMPTY_STATUS: &str =
    r#"could not fetch config , err: machineconfig.machineconfiguration.openshift.io "" not found"#;
const ERROR_500: &str = "result: Internal Server Error";
