//! These tests compare the renderer with the operator's own answers, which are stored in `testdata/vectors`.

use std::fs;
use std::path::{Path, PathBuf};

use super::pool_inputs::PoolRenderInputs;
use super::renderer::Renderer;
use super::{name, validate};
use crate::content::json;
use crate::model::data_url;
use crate::model::ignition::SpecVersion;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::words::to_hex;
use crate::render::sources::SourceConfigSet;
use crate::testing::objects;

fn vectors_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/vectors")
}

fn read_json_lines(file: &str) -> Vec<JsonTree> {
    fs::read_to_string(vectors_directory().join(file)).unwrap().lines().map(|line| json::parse(line).unwrap()).collect()
}

#[test]
fn every_case_gives_the_operators_name_or_refusal_in_every_release() {
    let mut checked = 0;
    let mut wrong = Vec::new();
    for case in
        fs::read_dir(vectors_directory()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let objects = objects(&fs::read_to_string(case.join("input.yaml")).unwrap());
        for line in fs::read_to_string(case.join("expected.tsv")).unwrap().lines() {
            let [release, pool, expected, hint] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let release = Release::named(release);
            let pool = Pool::all_with_built_in(&objects, release)
                .into_iter()
                .find(|candidate| candidate.name() == pool)
                .unwrap();
            let outcome = PoolRenderInputs::gather(
                &objects,
                &SourceConfigSet::new(&objects, release, Renderer::Bootstrap),
                &pool,
            )
            .render();
            if outcome.as_ref().map_or("error", |rendered| &rendered.name) != expected {
                let got = outcome.map_or_else(|refusal| refusal.to_string(), |rendered| rendered.name);
                wrong.push(format!(
                    "{} in {release}: {got}, not {expected} {hint}",
                    case.file_name().unwrap().display()
                ));
            }
            checked += 1;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(checked, 99 * 34);
}

#[test]
fn the_emitter_gives_the_operators_hashes() {
    let cases = read_json_lines("emitter.jsonl");
    for case in &cases {
        let hash = name::hash(case.at("object.spec"), Release::named(case.get("release").text())).unwrap();
        assert!(case.at("object.metadata.name").text().ends_with(&hash), "{}", case.at("object.metadata.name").text());
    }
    assert_eq!(cases.len(), 100);
}

#[test]
fn data_urls_decode_and_validate_as_in_the_library() {
    let cases = read_json_lines("data-urls.jsonl");
    for case in &cases {
        let url = case.get("url").text();
        match data_url::decode(url) {
            Ok(bytes) => {
                assert_eq!(Some(to_hex(&bytes).as_str()), case.get("hex").as_str(), "{url}");
                let problem = validate::source_problem(url, SpecVersion::V3_5, Release::NEWEST);
                assert_eq!(problem.is_none(), case.get("validates").is_true(), "{url}");
            }
            Err(error) => {
                let expected = case.get("error").text().replace(" 0x25", "");
                assert!(expected.contains(&error.cause), "{url}: {error}, not {expected}");
            }
        }
    }
    assert_eq!(cases.len(), 40);
}
