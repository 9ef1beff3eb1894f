//! Time columns and counters: gaps, the step, and never learning from one.

use labelfree::{Decode, Fitter, Known, Prior, Reader, Recording, Window};

use crate::support::{Folder, names, pump, stored_model};

/// A table of one signal beside these times.
fn timed(column: &str, times: impl IntoIterator<Item = impl ToString>) -> Recording {
    let row = |(at, time): (usize, String)| format!("{time};{}\n", at % 2);
    let rows: String =
        times.into_iter().map(|time| time.to_string()).enumerate().map(row).collect();
    Recording::read(Folder::new().write("log.csv", format!("{column};amps\n{rows}"))).unwrap()
}

fn lengths(recording: &Recording) -> Vec<usize> {
    recording.sequences().iter().map(|frames| frames.len()).collect()
}

/// Seconds that pass a midnight, with three absent after the 20th, and an hour after the 40th.
fn seconds() -> impl Iterator<Item = u32> {
    (0..20).chain(23..43).chain(3643..3653).map(|second| 86_390 + second)
}

#[test]
fn every_spelling_of_the_time_shows_the_same_gaps() {
    let clock = |t: u32| format!("{:02}:{:02}:{:02}", t / 3600 % 24, t / 60 % 60, t % 60);
    let twelve = |t: u32| {
        let (hour, half) = ((t / 3600 + 11) % 12 + 1, ["AM", "PM"][t as usize / 43_200 % 2]);
        format!("{hour}:{:02}:{:02} {half}", t / 60 % 60, t % 60)
    };
    let day = |t: u32| 1 + t / 86_400;
    let spellings: [(&str, &dyn Fn(u32) -> String); 15] = [
        ("t", &|t| t.to_string()),
        ("Time (ms)", &|t| format!("{t}000")),
        ("timestamp", &|t| format!("17987{t:05}000000")),
        ("loggerTime", &|t| format!("{t},0")),
        ("time", &|t| format!("{:.8}", 46_388.0 + f64::from(t) / 86_400.0)),
        ("when", &|t| format!("2027-02-0{}T{}.250Z", day(t), clock(t))),
        ("when", &|t| format!("2027-02-0{} {}+01:00", day(t), clock(t))),
        ("when", &|t| format!("0{}/02/2027 {}", day(t), clock(t))),
        ("when", &|t| format!("2/{}/27 {}", day(t), twelve(t))),
        ("when", &|t| format!("{}.2.2027 {},5", day(t), clock(t))),
        ("when", &|t| format!("0{}-Feb-2027 {}", day(t), clock(t))),
        ("when", &|t| format!("February {}, 2027, {}", day(t), twelve(t))),
        ("when", &clock),
        ("when", &twelve),
        ("Date;Time", &|t| format!("2027/02/0{};{}", day(t), clock(t))),
    ];
    let prior = Prior::from_toml(&format!("frame = '1s'\n{}", timed_states("s"))).unwrap();
    for (column, spell) in spellings {
        let recording = timed(column, seconds().map(spell));
        let case = format!("{column}: {}", spell(86_399));
        assert_eq!(lengths(&recording), [43, 10], "{case}");
        assert_eq!((recording.features().0.len(), recording.notes().len()), (1, 2), "{case}");
        assert_eq!(recording.check_pace(&prior, None).unwrap(), None, "{case}");
    }
}

fn timed_states(unit: &str) -> String {
    format!(
        "[states]\na = {{ lasts = '900{unit}', next = 'b' }}\nb = {{ lasts = '500{unit}', next = 'a' }}"
    )
}

#[test]
fn frame_numbers_mean_rows_across_gaps() {
    let (folder, model) = (Folder::new(), stored_model());
    let rows: String = seconds().map(|t| format!("{},0,0\n", 500 * t)).collect();
    let inputs = Recording::read(folder.write("log.csv", format!("ms,amps,flow\n{rows}"))).unwrap();
    let known = folder.write("known.csv", "frame,label\n19,c0\n20,c1\n40,c0\n");
    let expected = [(19, 0), (23, 1), (43, 0)].map(|(frame, label)| Known { frame, label });
    assert_eq!(inputs.read_known(known, &names(2)).unwrap(), expected);
    assert_eq!(expected.map(|known| inputs.locate(known.frame).unwrap().1), [19, 20, 40]);
    assert_eq!(inputs.windowed(Window::new(10).unwrap()).unwrap().locate(4), Some(("0", 45)));

    // After the long gap the filter knows as little as at the start.
    let prediction = model.predict(&inputs, Decode::Filter).unwrap();
    assert_eq!((prediction.missing, prediction.confidence[43]), (3, prediction.confidence[0]));
    model.save(folder.path("m.lfm")).unwrap();
    for decode in ["smooth", "lag:2"] {
        let run = folder.run(&format!("predict m.lfm log.csv --decode {decode}"));
        let numbers = run.out.lines().skip(1).map(|row| row.split(',').nth(1).unwrap());
        assert!(numbers.eq((0..50).map(|row| row.to_string())), "{run:?}");
        assert!(run.err.contains("3 rows are absent") && run.err.contains("1 long gap"), "{run:?}");
    }
}

#[test]
fn jitter_bursts_and_coarse_stamps_are_no_gaps() {
    let clocks: [fn(usize) -> usize; 4] = [
        |row| 20 * row + row * row % 7,
        |row| row / 10 * 200,
        |row| 20 * row / 1000 * 1000,
        // The first pause between bursts would be taken for a gap, if it came after a few rows.
        |row| row.div_ceil(4) * 80 + (row + 3) % 4,
    ];
    let prior = Prior::from_toml(&format!("frame = '20ms'\n{}", timed_states("ms"))).unwrap();
    for (case, clock) in clocks.into_iter().enumerate() {
        let recording = timed("time_ms", (0..3000).map(clock));
        assert_eq!((lengths(&recording), recording.notes()), (vec![3000], vec![]), "{case}");
        assert_eq!(recording.check_pace(&prior, None).unwrap(), None, "{case}");
        let cut = timed("time_ms", (0..1000).chain(2000..3000).map(clock));
        assert_eq!(lengths(&cut), [1000, 1000], "{case}");
    }
}

#[test]
fn a_clock_that_restarts_cuts_and_one_that_runs_backwards_is_refused() {
    let recording = timed("millis", (0..300).chain(0..200));
    assert_eq!(lengths(&recording), [300, 200]);
    assert!(recording.notes()[0].contains("goes back"));
    let rows: String = (0..50).rev().map(|t| format!("{t},{}\n", t % 3)).collect();
    let folder = Folder::new();
    let reader = Reader::new([folder.write("log.csv", format!("time,amps\n{rows}"))]);
    assert!(reader.read().unwrap_err().cause.contains("oldest row first"));
    assert_eq!(lengths(&reader.ignore(["time"]).read().unwrap()), [50]);
}

#[test]
fn a_step_that_is_not_the_priors_frame_is_named() {
    let prior = Prior::from_toml(&format!("frame = '100ms'\n{}", timed_states("ms"))).unwrap();
    let check = |column, step, window| {
        timed(column, (0..100).map(|row| row * step)).check_pace(&prior, Window::new(window))
    };
    let refusal = check("time_ms", 20, 1).unwrap_err().cause;
    assert!(refusal.contains("frame = \"20ms\"") && refusal.contains("--window 5"), "{refusal}");
    assert_eq!(check("time_ms", 20, 5).unwrap(), None);
    assert!(check("time_ms", 110, 1).unwrap().unwrap().contains("advances by 110ms"));
    assert!(check("time", 20, 1).unwrap().unwrap().contains("advances by 20,"));
    assert!(timed("time_s", 0..100).notes_for(&stored_model())[0].contains("frame is 500ms"));
    let slowing = timed("time_s", (0..200).chain((200..800).step_by(3)));
    assert!(slowing.notes().iter().any(|note| note.contains("from 1s to 3s")));
}

#[test]
fn no_counter_is_learned_whatever_its_name_unless_it_is_chosen() {
    let (machine, folder) = (pump(), Folder::new());
    let log = machine.record(40, 1);
    let row = |(t, frame): (usize, &[f32])| {
        let (wraps, restarts, huge) =
            (t % 16, (20 * t + t * t % 5) % 9000, 1_798_000_000_000 + 20 * t);
        format!(
            "{wraps},{restarts},{huge},{},{},{},{}\n",
            t / 30 % 60,
            frame[0],
            frame[1],
            log.truth[t]
        )
    };
    let rows: String = log.inputs.features().1.chunks(2).enumerate().map(row).collect();
    let reader = Reader::new([folder.write("log.csv", format!("a,b,c,d,T,flow,step\n{rows}"))]);
    let prior = machine.prior().unwrap();
    let fit = |reader: Reader| Fitter::new(&prior).fit(&reader.read().unwrap()).unwrap();
    let chosen = fit(reader.clone().columns(["flow", "A"]));
    assert_eq!(chosen.forced().columns(), ["a", "flow"]);
    let fit = fit(reader);
    assert_eq!(fit.trusted().unwrap().columns(), ["T", "flow", "step"]);
    assert_eq!(fit.findings.left_out, ["a", "b", "c", "d"]);
}
