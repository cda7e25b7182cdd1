//! The output of `run --transcript`: the data exchanged between submissions and the interactor.

use crate::base::text;
use crate::base::units::Size;
use crate::judge::{SubmissionResult, Verdict};

/// Renders the transcript of each test that was run. One that reached `max_transcript_bytes`, the
/// recording limit per test, is marked as truncated.
pub fn render_transcripts(submissions: &[SubmissionResult], max_transcript_bytes: usize) -> String {
    let mut report = String::new();
    for result in submissions {
        for test in result
            .tests
            .iter()
            .filter(|test| test.verdict != Verdict::Skip)
        {
            let title = format!("{} on {}: {}", result.path, test.name, test.verdict);
            let transcript = text::escape_lines(&test.transcript);
            report += &format!("# {}\n{transcript}\n", text::escape_nonprintable(title));
            if test.transcript.len() >= max_transcript_bytes {
                report += &format!("# truncated after {}\n", Size(max_transcript_bytes as u64));
            }
        }
    }
    report
}
