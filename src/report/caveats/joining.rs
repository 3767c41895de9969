//! The words for why `explain` cannot say whether a machine will join the cluster.

use super::CaveatWording;
use crate::content::secrets::mark_as_input;
use crate::model::caveat::{JoinDoubt, JoinQuestion, PointerDoubt};

pub(super) fn wording(question: &JoinQuestion) -> CaveatWording {
    match question {
        JoinQuestion::ErrorMayPass { file, doubt } => error_wording(file, *doubt),
        JoinQuestion::PointerUnchecked { pointer, doubt } => pointer_wording(pointer, doubt),
    }
}

fn error_wording(file: &str, doubt: JoinDoubt) -> CaveatWording {
    let (error, remedy) = match doubt {
        JoinDoubt::FewAttempts => {
            ("only a few failed attempts, as a healthy machine makes too", "save the log again in some minutes")
        }
        JoinDoubt::WorkersWaitForBootstrap => (
            "the bootstrap host refusing workers, which is normal until the bootstrap is complete",
            "add bootkube's journal",
        ),
        JoinDoubt::ManifestsWaitForOperators => (
            "manifests that cannot be created yet, as every install does for some minutes",
            "add the masters' consoles or a log bundle",
        ),
        JoinDoubt::UnknownServerError => (
            "an error of the config server that often passes by itself",
            "add the console of a machine that does not join",
        ),
    };
    CaveatWording::new(format!("the log in {file} shows {error}")).with_remedy(remedy)
}

fn pointer_wording(pointer: &str, doubt: &PointerDoubt) -> CaveatWording {
    const ADD_DUMP: &str = "add a must-gather";
    let say = CaveatWording::new;
    match doubt {
        PointerDoubt::Removed => say(format!("the pointer config was taken out of {pointer}, as a must-gather does"))
            .with_remedy("save that Secret from the cluster with `oc -n openshift-machine-api get secret NAME -o yaml`"),
        PointerDoubt::AuthorityUnreadable => say(format!("a CA of {pointer} is fetched from a URL or does not decode, so it was not checked")),
        PointerDoubt::NoAuthority => {
            say(format!("the CA of {pointer} was not checked, since the inputs lack the cluster's")).with_remedy(ADD_DUMP)
        }
        PointerDoubt::NoHost => {
            say(format!("the host of {pointer} was not checked, since the inputs lack the Infrastructure")).with_remedy(ADD_DUMP)
        }
        PointerDoubt::NoPools => {
            say(format!("the pool of {pointer} was not checked, since the inputs lack the cluster's pools")).with_remedy(ADD_DUMP)
        }
        PointerDoubt::OtherHost { host, expected } => say(format!(
            "the host of {pointer} is {}, and the cluster's is {}, so it works only if the server's certificate has that name too",
            mark_as_input(host),
            mark_as_input(expected)
        ))
        .with_remedy("add the Secret machine-config-server-tls, which a whole must-gather has"),
        PointerDoubt::OtherPort(port) => {
            say(format!("the port of {pointer} is {port}, so it works only if something forwards that to port 22623"))
        }
        PointerDoubt::DependsOnBootImage(spec) => say(format!(
            "the spec version of {pointer} is {}, which the boot image of this release may not read",
            mark_as_input(spec)
        ))
        .with_remedy("add the machine's console, which shows its version of Ignition"),
    }
}
