//! Tests the search by edits of a render, which needs no templates.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::master_config;
use crate::explain::bootstrap_values::BootstrapEvidence;
use crate::explain::search::guidance::{SearchDeadline, SearchEvidence};
use crate::explain::search::start::SearchStart;
use crate::explain::search::{SearchBudget, SearchOutcome, search};
use crate::generate::interface::OperatorBuild;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::name;
use crate::render::pool_inputs::{PoolRenderInputs, RenderedConfig};
use crate::render::renderer::Renderer;
use crate::render::sources::SourceConfigSet;
use crate::testing::{file, pem_block, seeded, spec_with_files, tree};

const MOST_CANDIDATES: u64 = 50_000;

/// One way in which the bootstrap host's inputs differ from the cluster's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PlantedEdit {
    Source(usize),
    MirrorSet(usize),
    Registry(usize),
    Mirror(usize),
    Certificate(usize),
    Bundle,
    CloudCa,
    Host(usize),
    MetadataAddress,
    Proxy,
    Login(usize),
    Key(usize),
    Argument(usize),
    Newline,
}

fn any_planted_edit() -> impl Strategy<Value = PlantedEdit> {
    use PlantedEdit::*;
    prop_oneof![
        (0..3_usize).prop_map(Source),
        (0..2_usize).prop_map(MirrorSet),
        (0..4_usize).prop_map(Registry),
        (0..4_usize).prop_map(Mirror),
        (0..5_usize).prop_map(Certificate),
        (0..5_usize).prop_map(Host),
        (0..3_usize).prop_map(Login),
        (0..2_usize).prop_map(Key),
        (0..3_usize).prop_map(Argument),
        prop::sample::select(vec![Bundle, CloudCa, MetadataAddress, Proxy, Newline]),
    ]
}

/// Returns a cluster's objects and their render, with the differences in `planted` applied.
fn render_cluster(planted: &BTreeSet<PlantedEdit>) -> (Vec<KubeObject>, RenderedConfig) {
    let has = |plant| !planted.contains(&plant);
    let kept = |count: usize, plant: fn(usize) -> PlantedEdit| (0..count).filter(move |index| has(plant(*index)));
    let mut hosts: Vec<&str> = kept(5, PlantedEdit::Host)
        .map(|index| [".corp.example", ".svc", "10.1.0.0/16", "api-int.example", "zone.example"][index])
        .collect();
    if !has(PlantedEdit::MetadataAddress) {
        hosts.push("169.254.169.254");
    }
    hosts.sort_unstable();
    let proxy = |lead: &str| {
        if has(PlantedEdit::Proxy) {
            format!("{lead}HTTP_PROXY=http://p.example\n{lead}NO_PROXY={}\n", hosts.join(","))
        } else {
            String::new()
        }
    };
    let logins: Vec<String> =
        kept(3, PlantedEdit::Login).map(|index| format!(r#""r{index}.example":{{"auth":"{index}"}}"#)).collect();
    let mut templates = spec_with_files([
        file(paths::PROXY_ENV, &format!("# proxy\n{}", proxy(""))),
        file("/usr/local/bin/a.sh", &format!("#!/bin/sh\n{}run\n", proxy("export "))),
        file(
            paths::TRUST_BUNDLE,
            &kept(5, PlantedEdit::Certificate).filter(|_| has(PlantedEdit::Bundle)).map(pem_block).collect::<String>(),
        ),
        file(paths::CLOUD_CA, &if has(PlantedEdit::CloudCa) { pem_block(9) } else { String::new() }),
        file(
            paths::PULL_SECRET,
            &format!(r#"{{"auths":{{{}}}}}{}"#, logins.join(","), if has(PlantedEdit::Newline) { "\n" } else { "" }),
        ),
    ]);
    let dropin = JsonTree::map([
        ("name", "proxy.conf".into()),
        (
            "contents",
            if has(PlantedEdit::Proxy) { format!("[Service]\n{}", proxy("Environment=")) } else { String::new() }
                .into(),
        ),
    ]);
    templates.set_at(
        "config.systemd.units",
        JsonTree::list([JsonTree::map([("name", "crio.service".into()), ("dropins", JsonTree::list([dropin]))])]),
    );
    let mut access = tree("config: {ignition: {version: 3.4.0}}");
    let keys =
        JsonTree::list(kept(2, PlantedEdit::Key).map(|index| format!("ssh-ed25519 AAA{index} key-{index}").into()));
    access.set_at(
        "config.passwd.users",
        JsonTree::list([JsonTree::map([("name", "core".into()), ("sshAuthorizedKeys", keys)])]),
    );
    access.set(
        "kernelArguments",
        JsonTree::list(kept(3, PlantedEdit::Argument).map(|index| format!("arg{index}=1").into())),
    );

    let mut objects = vec![master_config("00-master", templates), master_config("99-master-ssh", access)];
    objects.push(master_config(
        "01-master-container-runtime",
        spec_with_files([file(paths::REGISTRIES_CONF, "unqualified-search-registries = ['a.example']\n")]),
    ));
    objects.extend(kept(3, PlantedEdit::Source).map(|index| {
        master_config(&format!("5{index}-own"), spec_with_files([file(&format!("/etc/own-{index}"), "text\n")]))
    }));
    for set in kept(2, PlantedEdit::MirrorSet) {
        let rules = kept(4, PlantedEdit::Registry).filter(|index| index % 2 == set).map(|index| {
            let mirrors = [
                Some(format!("m.example/{index}")),
                has(PlantedEdit::Mirror(index)).then(|| format!("n.example/{index}")),
            ];
            JsonTree::map([
                ("source", format!("s{index}.example/a").into()),
                ("mirrors", JsonTree::list(mirrors.into_iter().flatten().map(JsonTree::from))),
            ])
        });
        objects.push(KubeObject::synthesize(
            ObjectKind::DigestMirrorSet,
            &format!("set-{set}"),
            JsonTree::map([("imageDigestMirrors", JsonTree::list(rules))]),
            "test",
        ));
    }
    let objects = crate::cluster::Cluster::running(objects, release().into()).objects().to_vec();
    let rendered =
        PoolRenderInputs::gather(&objects, &SourceConfigSet::new(&objects, release(), Renderer::Cluster), &pool())
            .render()
            .unwrap();
    (objects, rendered)
}

fn release() -> Release {
    Release::named("4.18")
}

fn pool() -> Pool {
    Pool::built_in("master", release())
}

/// Searches for a bootstrap render, starting from the cluster's render without any planted difference.
fn search_for(bootstrap: &RenderedConfig, candidates: u64) -> SearchOutcome {
    let (objects, stored) = render_cluster(&BTreeSet::new());
    let render = KubeObject::synthesize(ObjectKind::MachineConfig, &stored.name, stored.spec.clone(), "test");
    let start = SearchStart::new(&render, stored.spec, &pool(), &objects, &OperatorBuild::from(release()).into());
    let hash = name::hash(&bootstrap.spec, release()).unwrap();
    search(
        vec![(0, start)],
        &SearchEvidence { cluster: &objects, installs: &[], bootstrap: &BootstrapEvidence::default() },
        &hash,
        SearchBudget { deadline: SearchDeadline(None), max_candidates: candidates, progress: None },
    )
}

#[test]
fn one_or_two_planted_edits_are_found_and_never_a_wrong_one() {
    find_planted(20, 2);
}

#[test]
#[ignore = "takes a minute in a debug build"]
fn up_to_three_planted_edits_are_found_and_never_a_wrong_one() {
    find_planted(40, 3);
}

/// Plants up to `most_plants` differences `cases` times, and requires that 95% of the renders are found.
fn find_planted(cases: usize, most_plants: usize) {
    let mut runner = TestRunner::new(seeded(0));
    let mut found = 0;
    let mut most_candidates = 0;
    for _ in 0..cases {
        let plants =
            prop::collection::btree_set(any_planted_edit(), 1..=most_plants).new_tree(&mut runner).unwrap().current();
        let (_, bootstrap) = render_cluster(&plants);
        let outcome = search_for(&bootstrap, MOST_CANDIDATES);
        match outcome.found {
            Some(proof) => {
                assert_eq!(proof.spec, bootstrap.spec, "a false proof for {plants:?}");
                found += 1;
                most_candidates = most_candidates.max(outcome.candidates);
            }
            None => println!("not found: {plants:?}"),
        }
    }
    println!("found {found} of {cases}, the hardest after {most_candidates} candidates");
    assert!(found * 100 >= cases * 95, "found only {found} of {cases}");
}

#[test]
fn what_no_edit_can_undo_stays_unproven() {
    let (_, mut bootstrap) = render_cluster(&BTreeSet::from([PlantedEdit::Key(0)]));
    bootstrap.spec.set("osImageURL", "registry.example/other");
    assert!(search_for(&bootstrap, 500).found.is_none());
}

#[test]
fn the_answer_is_the_same_on_any_number_of_threads() {
    let (_, bootstrap) = render_cluster(&BTreeSet::from([PlantedEdit::MirrorSet(0), PlantedEdit::Certificate(4)]));
    let answer = |threads| {
        let outcome = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| search_for(&bootstrap, MOST_CANDIDATES));
        (outcome.found.unwrap().edits, outcome.candidates)
    };
    assert_eq!(answer(1), answer(7));
}
