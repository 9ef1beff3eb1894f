//! Several files, large files and pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use labelfree::{Decode, Error, Model, Prior, Reader, Recording, Window};
use labelfree_core::scaling::Scaling;
use rand::RngExt;

use crate::streams::random_model;
use crate::support::{Folder, Run, names, rng, stored_model};

#[test]
fn files_and_folders_are_sequences_whose_columns_match_by_name() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("logs")).unwrap();
    folder.write("logs/b.CSV", "flow;extra;amps\n4,5;0;3\n");
    folder.write("logs/a.csv", "amps,flow\n1,2\n");
    folder.write("logs/._a.csv", [0, 5, 22]);
    folder.write("logs/notes.txt", "moved the sensor");
    let named = folder.write("named.csv", "sequence,amps,flow\nx,5,6\na,7,8\n");
    let recording = Reader::new([folder.path("logs"), named.clone()]).read().unwrap();
    assert_eq!(recording.features().1, [1.0, 2.0, 3.0, 4.5, 5.0, 6.0, 7.0, 8.0]);
    assert_eq!(recording.sequence_names(), ["a", "b", "x", "named/a"]);
    assert_eq!(recording.left_out(), ["extra"]);

    let lacking = Reader::new([&named, &folder.write("c.csv", "amps\n1\n")]).read().unwrap_err();
    assert!(lacking.path == Some(folder.path("c.csv")) && lacking.cause.contains("\"flow\""));
    assert_eq!(Reader::new([&named]).ignore(["AMPS"]).read().unwrap().features().1, [6.0, 8.0]);
    let mistyped = Reader::new([&named]).ignore(["amp"]).read().unwrap_err();
    assert!(mistyped.cause.contains("no column named \"amp\""));
}

/// Several blocks of rows, with sequences of all lengths, gaps, and line breaks inside quotes.
fn long_table(rows: usize) -> String {
    let (mut rng, mut table) = (rng(1), String::from("sequence,ms,remark,x,y\n"));
    let (mut sequence, mut time) = (0, 0);
    for row in 0..rows {
        sequence += usize::from(rng.random_ratio(1, if row % 9000 < 50 { 3 } else { 4000 }));
        time += [10, 30, 5000]
            [[1000, 3000].map(|odds| usize::from(rng.random_ratio(1, odds))).iter().sum::<usize>()];
        time += 9000 * usize::from(row % 7001 == 7000);
        let remark = if row % 2 == 0 { "\"one\n2,3,4,5,6\n\"\"seven\"\"\"" } else { "5\" pipe" };
        let [x, y] = [(); 2].map(|()| rng.random_range(-2.0..2.0_f32));
        table += &format!("s{sequence},{time},{remark},{x:.3},{y}\n");
    }
    table
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn a_large_file_gives_the_same_frames_and_the_same_first_error_on_any_number_of_threads() {
    const ROWS: usize = 60_000;
    let (folder, table) = (Folder::new(), long_table(ROWS));
    let mut plain = csv::Reader::from_reader(table.as_bytes());
    let numbers = |row: csv::StringRecord| [3, 4].map(|at| row[at].parse::<f32>().unwrap());
    let expected: Vec<f32> = plain.records().map(Result::unwrap).flat_map(numbers).collect();
    let sound = folder.write("sound.csv", &table);
    let line = table.lines().count() as u64 + 1;
    let body = table.split_once('\n').unwrap().1;
    let faulty = folder.write("faulty.csv", format!("{table}s0,0,,1,2\nz,0,,one,2\n{body}1,2\n"));
    for threads in [1, 3] {
        let recording =
            on_threads(threads, || Reader::new([&sound]).ignore(["ms"]).read()).unwrap();
        assert!(recording.features().1 == expected);
        let error = on_threads(threads, || Recording::read(&faulty)).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains("starts again"), "{error}");
    }
}

#[test]
fn a_stream_labels_each_row_as_the_whole_recording_does() {
    let folder = Folder::new();
    let reader = Reader::new([folder.write("log.csv", long_table(20_000))]);
    let prior = Prior::from_matrix(names(2), &[9.0, 1.0, 2.0, 8.0]).unwrap();
    let of = |features: [&str; 2], scaling| {
        random_model(&prior, &features.map(String::from), Some(scaling), 1)
    };
    let windowed = of(["x.mean", "y.rms"], Scaling::Running).with_window(Window::new(7).unwrap());
    let models =
        [of(["y", "x"], Scaling::Fixed), of(["x", "y"], Scaling::PerSequence), windowed.unwrap()];
    for (case, model) in models.iter().enumerate() {
        let inputs = reader.clone().for_model(model).read().unwrap();
        // A frame that stands for an absent row has the number of the next one.
        let is_row = |&frame: &usize| inputs.locate(frame) != inputs.locate(frame + 1);
        for decode in [Decode::Filter, Decode::Lag(40), Decode::Frame] {
            let (mut table, whole) = (Vec::new(), model.predict(&inputs, decode).unwrap());
            let done =
                model.write_predictions::<Error>(reader.clone(), decode, &mut table).unwrap();
            let expected = (0..inputs.frames()).filter(is_row).map(|frame| {
                let ((sequence, row), label) = (inputs.locate(frame).unwrap(), whole.labels[frame]);
                let confidence = (whole.confidence[frame] * 1e4 + 0.5).floor() / 1e4;
                format!("{sequence},{row},c{label},{confidence:.4}")
            });
            assert!(
                String::from_utf8(table).unwrap().lines().skip(1).eq(expected),
                "{case}, {decode}"
            );
            assert!(done.missing == whole.missing && done.missing > 0);
        }
    }
}

fn folder_with(model: &Model) -> Folder {
    let folder = Folder::new();
    model.save(folder.path("m.lfm")).unwrap();
    folder
}

#[test]
fn a_pipe_is_answered_line_by_line_as_a_file_is() {
    let folder = folder_with(&stored_model());
    let (heading, rows) =
        ("# logger 7\r\nms;amps;flow\r\n", ["0;0;0", "500;2,1;0", "1000;1,9;0,1", "1500;1;2"]);
    folder.write("log.csv", format!("{heading}{}\r\n", rows.join("\r\n")));
    for (decode, lag) in [("filter", 0), ("frame", 0), ("lag:2", 2)] {
        let mut command = folder.command(&format!("predict m.lfm - --decode {decode}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut answers) = (child.stdin.take().unwrap(), String::new());
        let mut output = BufReader::new(child.stdout.take().unwrap());
        input.write_all(heading.as_bytes()).unwrap();
        for (count, row) in (1_usize..).zip(rows) {
            write!(input, "{row}\r\n").unwrap();
            // The next row is not sent until this one's answer has come.
            while answers.lines().count() <= count.saturating_sub(lag) {
                assert!(output.read_line(&mut answers).unwrap() > 0);
            }
        }
        drop(input);
        while output.read_line(&mut answers).unwrap() > 0 {}
        assert!(child.wait().unwrap().success());
        assert_eq!(answers, folder.run(&format!("predict m.lfm log.csv --decode {decode}")).out);
    }
}

#[test]
fn a_bad_row_ends_a_stream_after_the_answers_before_it() {
    let folder = folder_with(&stored_model());
    let log =
        std::fs::File::open(folder.write("log.csv", "amps,flow\n0,0\n0,0\n0,x\n0,0\n")).unwrap();
    let run =
        Run::of(folder.command("predict m.lfm - --decode filter").stdin(log).output().unwrap());
    assert!(
        run.status == 1 && run.out.lines().count() == 3 && run.err.contains("line 4"),
        "{run:?}"
    );
}
