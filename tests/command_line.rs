//! The commands that fit, use and show a model.

use labelfree::simulate::Machine;

use crate::support::{Folder, pump, walker};

const FIT: &str = "fit inputs.csv --prior prior.toml --out model.lfm";

fn folder_of(machine: &Machine) -> Folder {
    let folder = Folder::new();
    folder.write_frames("inputs.csv", &machine.record(40, 1).labelled());
    folder.write("prior.toml", machine.prior_toml());
    folder
}

#[test]
fn the_demos_templates_go_through_every_command() {
    let folder = Folder::new();
    let demo = folder.run("demo --write .");
    assert!(
        demo.status == 0 && demo.out.contains("trusted") && demo.out.contains("learned  idle"),
        "{demo:?}"
    );
    assert_eq!(folder.run(&format!("{FIT} --json")).json()["verdict"], "trusted");

    let scores = folder.run("eval model.lfm test.csv --json").json();
    assert!(
        scores["error"].as_f64().unwrap() < 0.02 && scores["frame_error"].as_f64().unwrap() > 0.02
    );
    assert_eq!(scores["classes"][1]["missed_runs"], 0);
    let rows = folder.run("predict model.lfm test.csv --decode lag:3").out;
    assert!(rows.starts_with("sequence,frame,label,confidence\n0,0,idle,"));
    assert_eq!(rows.lines().count() as u64, scores["frames"].as_u64().unwrap() + 1);
    assert!(folder.run("inspect model.lfm").out.contains("rinse 60%, spin 40%"));
    assert_eq!(
        folder.run("adapt model.lfm test.csv --out next.lfm --json").json()["decision"],
        "kept"
    );
    assert_eq!(folder.read("next.lfm"), folder.read("model.lfm"));

    folder.write("prior.toml", "mine");
    assert_eq!(
        (folder.run("demo --write .").status, folder.read("prior.toml")),
        (1, b"mine".to_vec())
    );
}

#[test]
fn an_untrusted_model_is_written_only_by_force_and_says_so_ever_after() {
    let folder = folder_of(&walker());
    folder.write("model.lfm", "earlier");
    let refusal = folder.run(FIT);
    assert_eq!((refusal.status, folder.read("model.lfm")), (3, b"earlier".to_vec()));
    assert!(
        refusal.out.contains("left cannot be told from right") && refusal.out.contains("--known")
    );
    assert!(refusal.err.contains("`label` column of the inputs is not used"));
    assert_eq!(folder.run(&format!("{FIT} --force")).status, 0);
    assert!(folder.run("predict model.lfm inputs.csv").err.contains("ambiguous"));
    assert_eq!(folder.run("inspect model.lfm --json").json()["verdict"], "ambiguous");
}

#[test]
fn bad_input_and_bad_usage_have_their_own_status_and_lose_nothing() {
    let folder = folder_of(&pump());
    let inputs = folder.read("inputs.csv");
    folder.write("torn.csv", "amps,flow\n1,2\n3,4\n5\n6,7\n");
    for (line, status, message) in [
        ("fit torn.csv --prior prior.toml --out m", 1, "torn.csv, line 4"),
        ("fit absent.csv --prior prior.toml --out m", 1, "absent.csv"),
        ("fit inputs.csv --prior prior.toml --out ./inputs.csv", 1, "also uses that file"),
        ("fit inputs.csv --prior prior.toml --out m --report m", 1, "also uses that file"),
        ("fit inputs.csv --prior prior.toml --out nowhere/m", 1, "folder does not exist"),
        ("predict inputs.csv inputs.csv", 1, "not a labelfree model"),
        ("fit inputs.csv --out m", 2, "--labels"),
        ("predict m inputs.csv --decode lag", 2, "lag:N"),
    ] {
        let run = folder.run(line);
        assert!(
            run.status == status && run.err.contains(message) && run.out.is_empty(),
            "{line}: {run:?}"
        );
    }
    assert!(folder.read("inputs.csv") == inputs && !folder.path("m").exists());
}

#[test]
fn names_stay_text_in_pages_and_tables() {
    let mut machine = pump();
    (machine.phases[0].name, machine.sensors[0]) = ("=1+2,<script>".into(), "</text><img>".into());
    let folder = folder_of(&machine);
    assert_eq!(folder.run(&format!("{FIT} --report fit.html")).status, 0);
    assert!(
        folder.run("eval model.lfm inputs.csv --report eval.html --json").json()["error"]
            .as_f64()
            .unwrap()
            < 0.02
    );
    for (page, heading) in [("fit.html", "Candidates"), ("eval.html", "Confusion")] {
        let page = String::from_utf8(folder.read(page)).unwrap();
        assert!(
            page.contains(heading)
                && page.contains("&lt;script&gt;")
                && page.contains("&lt;img&gt;")
        );
        let page = page.replace(r#"xmlns="http://www.w3.org/2000/svg""#, "");
        assert!(!page.contains("<script") && !page.contains("<img") && !page.contains("http"));
    }
    assert!(folder.run("predict model.lfm inputs.csv").out.contains("\n0,0,\"'=1+2,<script>\","));
}
