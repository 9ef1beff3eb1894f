//! Whatever goes wrong, the user is told, and no file is lost.

use std::process::Stdio;
use std::sync::Mutex;
use std::thread;

use labelfree::simulate::Machine;
use labelfree_core::learner::{Learner, Shape};
use labelfree_core::limits;

use crate::support::{Folder, Run, pump, stored_model};

/// A folder with `m.lfm`, `prior.toml` and `inputs.csv`.
fn folder_of(machine: &Machine, cycles: usize) -> Folder {
    let folder = Folder::new();
    stored_model().save(folder.path("m.lfm")).unwrap();
    folder.write_frames("inputs.csv", &machine.record(cycles, 1).labelled());
    folder.write("prior.toml", machine.prior_toml());
    folder
}

#[track_caller]
fn assert_refused(run: Run, cause: &str) {
    assert!(run.status == 1 && run.err.contains(cause), "{run:?}");
}

#[test]
fn a_truncated_altered_or_newer_model_is_refused_with_the_reason() {
    let folder = folder_of(&pump(), 2);
    let bytes = folder.read("m.lfm");
    let with = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    for (damaged, cause) in [
        (bytes[..100].to_vec(), labelfree_core::Error::Truncated),
        (with(100, !bytes[100]), labelfree_core::Error::Checksum),
        (with(4, 200), labelfree_core::Error::Version(200)),
        (Vec::new(), labelfree_core::Error::NotAModel),
    ] {
        folder.write("bad.lfm", damaged);
        for command in ["inspect bad.lfm", "predict bad.lfm inputs.csv", "export bad.lfm --out m.h"]
        {
            assert_refused(folder.run(command), &format!("bad.lfm: {cause}"));
        }
    }
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let folder = folder_of(&pump(), 1000);
    for decode in ["smooth", "filter"] {
        let mut command = folder.command(&format!("predict m.lfm inputs.csv --decode {decode}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let run = Run::of(child.wait_with_output().unwrap());
        assert_eq!((run.status, run.err.as_str()), (0, ""));
    }
}

#[test]
fn input_past_a_limit_is_refused_where_it_passes_it() {
    let folder = folder_of(&pump(), 2);
    let list =
        |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
    let (features, classes) = (limits::FEATURES + 1, limits::CLASSES + 1);
    let wide = list(features, &|at| format!("x{at},")) + "\n" + &"1,".repeat(features);
    let states = list(classes, &|at| format!("[states.s{at}]\nlasts = 5\nnext = 's0'\n"));
    let symbols = list(limits::SYMBOLS + 1, &|at| format!("s{at}\n"));
    for (name, contents, cause) in [
        ("inputs.csv", wide, "line 1: there are 4097 features"),
        ("inputs.csv", format!("symbol\n{symbols}"), "1025 different symbols"),
        (
            "inputs.csv",
            format!("a,b\n1,2\n3,\"{}", "4,5\n".repeat(1 << 19)),
            "line 3: the row is over",
        ),
        ("prior.toml", states, "at most 128 states"),
        ("prior.toml", " ".repeat(5 << 20), "too long"),
        (
            "labels.csv",
            format!("label\n{symbols}"),
            "line 514: a prior may have at most 128 labels",
        ),
    ] {
        folder.write(name, contents);
        let prior = if name == "labels.csv" { "--labels labels.csv" } else { "--prior prior.toml" };
        assert_refused(folder.run(&format!("fit inputs.csv {prior} --out new.lfm")), cause);
    }
}

#[test]
fn a_large_learner_starts_and_starts_again_on_a_small_stack() {
    const SHAPE: Shape = Shape { frames: 1 << 16, ..Shape::new(2, 3) };
    const STACK: usize = 64 << 10;
    static LEARNER: Mutex<Learner<2, { SHAPE.words() }>> = Mutex::new(Learner::new());
    assert!(size_of_val(&LEARNER) > 2 * STACK);
    let prior = pump().prior().unwrap();
    let work = move || {
        let mut learner = LEARNER.lock().unwrap();
        [0, 1].map(|seed| {
            learner.start(SHAPE, prior.automaton(), seed).unwrap();
            (0..100).for_each(|t| _ = learner.push(&[t as f32, 1.0]));
            learner.progress().frames
        })
    };
    assert_eq!(
        thread::Builder::new().stack_size(STACK).spawn(work).unwrap().join().unwrap(),
        [100; 2]
    );
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::*;

    #[test]
    fn an_output_is_never_an_input_under_another_name() {
        let folder = folder_of(&pump(), 2);
        let inputs = folder.read("inputs.csv");
        symlink("inputs.csv", folder.path("soft")).unwrap();
        symlink(".", folder.path("here")).unwrap();
        fs::hard_link(folder.path("inputs.csv"), folder.path("hard")).unwrap();
        symlink("m.lfm", folder.path("m.h")).unwrap();
        for line in [
            "fit inputs.csv --prior prior.toml --out soft",
            "fit soft --prior prior.toml --out here/inputs.csv",
            "fit inputs.csv --prior prior.toml --out hard",
            "fit . --prior prior.toml --out inputs.csv",
            "fit - --prior prior.toml --out inputs.csv",
            "fit inputs.csv --prior prior.toml --out new --report here/new",
            "fit inputs.csv --prior prior.toml --out new --report prior.toml",
            "adapt m.lfm inputs.csv --out here/m.lfm",
            "eval m.lfm . --report inputs.csv",
            "export m.lfm --out m.h",
            "verify m.lfm inputs.csv --cases soft",
        ] {
            let stdin = File::open(folder.path("inputs.csv")).unwrap();
            let run = Run::of(folder.command(line).stdin(stdin).output().unwrap());
            assert_refused(run, "also uses that file");
        }
        assert!(folder.read("inputs.csv") == inputs);
    }

    /// Exports under a limit on the size of files, which a write passes as it would a full disk.
    fn export_without_room(folder: &Folder, setup: &str) -> std::process::Output {
        let script =
            format!("{setup}; ulimit -c 0; ulimit -f 1; exec \"$0\" export m.lfm --out m.h");
        let program = folder.command("").get_program().to_owned();
        Command::new("sh")
            .args(["-c", &script])
            .arg(program)
            .current_dir(folder.path(""))
            .output()
            .unwrap()
    }

    #[test]
    fn a_full_disk_is_reported_and_leaves_the_earlier_file_and_nothing_else() {
        let folder = folder_of(&pump(), 2);
        folder.write("m.h", "earlier");
        assert_refused(Run::of(export_without_room(&folder, "trap '' XFSZ")), "m.h: ");
        assert_eq!(folder.text("m.h"), "earlier");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4);
        for line in [
            "predict m.lfm inputs.csv",
            "predict m.lfm inputs.csv --decode filter",
            "inspect m.lfm",
        ] {
            let full = File::options().write(true).open("/dev/full").unwrap();
            assert_refused(
                Run::of(folder.command(line).stdout(full).output().unwrap()),
                "standard output",
            );
        }
    }

    #[test]
    fn a_signal_in_the_middle_of_a_write_leaves_the_earlier_file() {
        let folder = folder_of(&pump(), 2);
        folder.write("m.h", "earlier");
        assert_eq!(export_without_room(&folder, "true").status.code(), None);
        assert_eq!(folder.text("m.h"), "earlier");
    }
}
