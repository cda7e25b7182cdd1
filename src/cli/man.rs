//! `grader man`: generates the manual page.

use anyhow::Result;
use bstr::ByteSlice;
use clap::{Args, Command};

use super::output;
use super::status::CommandStatus;

/// Print the manual page
#[derive(Args)]
#[command(after_help = "Example:\n  grader man > grader.1")]
pub struct ManCommand {}

impl ManCommand {
    /// Prints one roff page with a section for each subcommand of `root_command`.
    pub fn execute(self, root_command: Command) -> Result<CommandStatus> {
        let mut root_command = root_command.disable_help_subcommand(true);
        root_command.build();
        let (mut page, root_manual) = (
            Vec::new(),
            clap_mangen::Man::new(root_command.clone()).date(" "),
        );
        root_manual.render_title(&mut page)?;
        root_manual.render_name_section(&mut page)?;
        root_manual.render_synopsis_section(&mut page)?;
        root_manual.render_extra_section(&mut page)?;
        let mut page = page.replace(".SH EXTRA", ".SH DESCRIPTION");
        for command in root_command.get_subcommands() {
            let (mut section, command_manual) =
                (Vec::new(), clap_mangen::Man::new(command.clone()));
            command_manual.render_description_section(&mut section)?;
            command_manual.render_synopsis_section(&mut section)?;
            command_manual.render_options_section(&mut section)?;
            command_manual.render_extra_section(&mut section)?;
            let heading = format!(".SH \"GRADER {}\"", command.get_name().to_uppercase());
            let section = section.replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
            page.extend(section.replace(".SS DESCRIPTION", heading));
        }
        output::print_bytes(&page)?;
        Ok(CommandStatus::Passed)
    }
}
