//! Tests of packages in zip archives, and of rejecting paths that lead outside a package.

use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;

use bstr::ByteSlice;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// Returns an uncompressed zip archive of the `(name, contents)` pairs in `entries`. Contents of
/// the form `-> TARGET` create a symlink.
pub fn create_zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for &(name, contents) in entries {
        match contents.strip_prefix("-> ") {
            Some(target) => writer.add_symlink(name, target, options).unwrap(),
            None => {
                writer.start_file(name, options).unwrap();
                writer.write_all(contents.as_bytes()).unwrap();
            }
        }
    }
    writer.finish().unwrap().into_inner()
}

/// Creates a directory with `bytes` as `p.zip` and the submission `cat.sh`.
fn create_directory_with_zip(bytes: Vec<u8>) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_script("cat.sh", "cat")
        .write_file("p.zip", bytes);
    directory
}

/// Returns the path of every file named `name` in the private cache of `directory`.
fn find_cached_files(directory: &TestDirectory, name: &str) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(directory.get_path("cache"))
        .into_iter()
        .flatten();
    let matches = entries.filter(|entry| entry.file_name() == name);
    matches.map(|entry| entry.into_path()).collect()
}

/// Returns a grader command that uses `cache` in `directory` as its cache, and discards stdout.
fn build_command_with_private_cache(
    directory: &TestDirectory,
    arguments: &str,
) -> std::process::Command {
    let mut command = directory.build_command(arguments);
    command.env("GRADER_CACHE_DIR", directory.get_path("cache"));
    command.stdout(std::process::Stdio::null());
    command
}

#[test]
fn zip_with_platform_specific_names_and_metadata_is_loaded() {
    let bytes = create_zip(&[
        ("__MACOSX/sum/._1.IN", "junk"),
        ("sum/.DS_Store", "junk"),
        ("sum/1.IN", "\u{feff}1\r\n"),
        ("sum/1.OUT", "1\r\n"),
        ("sum\\big\\2.in", "2\n"),
        ("sum/big/2.ans", "-> ../1.OUT"),
        ("sum/NAME.in", "3\n"),
        ("sum/NAME.ans", "3\n"),
    ]);
    // The replacement is "测试" in GBK.
    let directory = create_directory_with_zip(bytes.replace("NAME", b"\xb2\xe2\xca\xd4"));
    let report = directory.grade_submission("-p p.zip cat.sh");
    assert_eq!(collect_test_field(&report, "name"), ["1", "big/2", "测试"]);
    assert_eq!(join_verdicts(&report), "AC WA AC");
}

#[test]
fn changed_zip_is_extracted_again() {
    let directory = create_directory_with_zip(Vec::new());
    for (answer, verdict) in [("1", "AC"), ("2", "WA"), ("1", "AC")] {
        directory.write_file(
            "problems/q.zip",
            create_zip(&[("1.in", "1"), ("1.ans", answer)]),
        );
        assert_eq!(
            join_verdicts(&directory.grade_submission("-p q cat.sh")),
            verdict
        );
    }
}

#[test]
fn concurrent_runs_share_one_extracted_copy_and_repair_it() {
    let directory = create_directory_with_zip(create_zip(&[
        ("1.in", "1"),
        ("1.ans", "1"),
        ("2.in", "2"),
        ("2.ans", "2"),
    ]));
    let spawn_run = || {
        build_command_with_private_cache(&directory, "run -p p.zip cat.sh")
            .spawn()
            .unwrap()
    };
    for mut child in [spawn_run(), spawn_run(), spawn_run(), spawn_run()] {
        assert!(child.wait().unwrap().success());
    }
    let [cached_path] = &find_cached_files(&directory, "2.in")[..] else {
        panic!("not one copy")
    };
    fs::remove_file(cached_path).unwrap();
    assert!(spawn_run().wait().unwrap().success());
    assert!(cached_path.exists());
}

#[test]
fn extracted_zips_are_pruned_from_cache() {
    let directory = create_directory_with_zip(create_zip(&[("1.in", "1"), ("1.ans", "1")]));
    // An old entry with a sparse 2 GiB file puts the cache over its size limit.
    directory.write_file("cache/entries/old/large.in", "");
    let large_file = fs::File::create(directory.get_path("cache/entries/old/large.in"));
    large_file.unwrap().set_len(2 << 30).unwrap();
    let old_entry = fs::File::open(directory.get_path("cache/entries/old")).unwrap();
    old_entry.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(
        build_command_with_private_cache(&directory, "run -p p.zip cat.sh")
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        (
            find_cached_files(&directory, "large.in").len(),
            find_cached_files(&directory, "1.in").len()
        ),
        (0, 1)
    );
}

#[test]
fn submission_cannot_read_zip_or_extracted_copy() {
    let directory = create_directory_with_zip(create_zip(&[("1.in", ""), ("1.ans", "hidden")]));
    build_command_with_private_cache(&directory, "run -p p.zip cat.sh")
        .status()
        .unwrap();
    let (cached_path, archive_path) = (
        find_cached_files(&directory, "1.ans").remove(0),
        directory.get_path("p.zip"),
    );
    let (cached_path, archive_path) = (cached_path.display(), archive_path.display());
    for probe in [
        format!("cat '{cached_path}'; true"),
        format!("grep -ao hidden '{archive_path}'; true"),
    ] {
        directory.write_script("probe.sh", &probe);
        for (flag, expected_code) in [("--no-sandbox", 0), ("", 1)] {
            let arguments = format!("run -p p.zip probe.sh {flag}");
            let mut command = build_command_with_private_cache(&directory, &arguments);
            assert_eq!(
                command.status().unwrap().code(),
                Some(expected_code),
                "{probe} {flag}"
            );
        }
    }
}

#[test]
fn invalid_zips_are_rejected() {
    let deep_path = "a/".repeat(40) + "1.in";
    // Set the uncompressed size in each central directory header to 3.75 GiB.
    let mut oversized_zip = create_zip(&[("1.in", "1"), ("2.in", "1")]);
    for header_offset in oversized_zip.clone().find_iter(b"PK\x01\x02") {
        oversized_zip[header_offset + 24..header_offset + 28]
            .copy_from_slice(&0xF000_0000_u32.to_le_bytes());
    }
    for (bytes, expected_error) in [
        (create_zip(&[("../1.in", "")]), "leaves the package"),
        (create_zip(&[("..\\1.in", "")]), "leaves the package"),
        (
            create_zip(&[("1.in", ""), ("1.ans", "-> ../../cat.sh")]),
            "leaves the package",
        ),
        (
            create_zip(&[("1.in", ""), ("here", "-> ."), ("up", "-> here/..")]),
            "leaves the package",
        ),
        (create_zip(&[(&deep_path, "")]), "32 levels"),
        (oversized_zip, "4096 MiB"),
        (
            create_zip(&[("1.in", "sound")]).replace("sound", "wound"),
            "checksum",
        ),
        (b"Rar!".to_vec(), "nor a readable zip"),
        (
            create_zip(&[("a/problem.xml", ""), ("b/problem.xml", "")]),
            "p.zip/a is a separate package",
        ),
    ] {
        create_directory_with_zip(bytes)
            .run_grader("run -p p.zip cat.sh")
            .assert_error_contains(&[expected_error]);
    }
}

#[test]
fn symlink_outside_package_is_rejected_without_being_read() {
    for (link, target) in [
        ("p/2.ans", "../outside/2.ans"),
        ("p/more", "../outside"),
        ("p/problem.toml", "../outside/2.ans"),
        ("p/problem.xml", "../outside/2.ans"),
    ] {
        let directory = create_directory_with_zip(Vec::new());
        directory
            .write_test("p/1", "", "")
            .write_test("outside/2", "", "private");
        symlink(target, directory.get_path(link)).unwrap();
        let output = directory.run_grader("run -p p cat.sh");
        output
            .assert_error_contains(&[link, "leaves the package"])
            .assert_output_excludes("private");
    }
}

/// `oj`, from online-judge-tools, downloads samples into `test`.
#[test]
fn oj_test_directory_is_found_without_problem_flag() {
    let directory = create_directory_with_zip(Vec::new());
    directory
        .write_file("test/sample-1.in", "1")
        .write_file("test/sample-1.out", "1");
    assert_eq!(
        collect_test_field(&directory.grade_submission("cat.sh"), "name"),
        ["sample-1"]
    );
}
