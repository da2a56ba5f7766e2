//! The report for people, under Waza's headings.

use std::io::{self, Write};

use vetrun_report::terminal::inert;

use super::report::{Budget, Item, Readiness, Status};

pub(super) fn write(out: &mut dyn Write, skills: &[Readiness]) -> io::Result<()> {
    skills.iter().try_for_each(|skill| write_skill(out, skill))?;
    if skills.len() < 2 {
        return Ok(());
    }
    let width = skills.iter().map(|skill| inert(&skill.name).chars().count()).fold(5, usize::max);
    writeln!(
        out,
        "CHECK SUMMARY\n\n{:width$}  {:11}  {:>11}  Ready",
        "Skill", "Compliance", "Tokens"
    )?;
    for Readiness { name, compliance, token_budget, ready, .. } in skills {
        let (name, level) = (inert(name), compliance.level);
        let tokens = format!("{}/{}", token_budget.count, token_budget.limit);
        writeln!(
            out,
            "{name:width$}  {level:11}  {tokens:>11}  {}",
            if *ready { "yes" } else { "no" }
        )?;
    }
    Ok(())
}

fn write_skill(out: &mut dyn Write, skill: &Readiness) -> io::Result<()> {
    let Readiness { compliance, spec_compliance, links, token_budget, eval, .. } = skill;
    writeln!(out, "Skill: {}\n", inert(&skill.name))?;
    let issues = compliance.issues.iter().map(|issue| issue.message.clone());
    section(out, &format!("Compliance Score: {}", compliance.level), issues)?;
    let (passed, all) =
        (spec_compliance.iter().filter(|it| it.passed).count(), spec_compliance.len());
    section(
        out,
        &format!("Spec Compliance: {passed}/{all} checks passed"),
        warnings(spec_compliance),
    )?;
    section(out, &format!("Links: {}/{} valid", links.valid, links.total), links.flaws())?;
    let Budget { count, limit, status, .. } = token_budget;
    writeln!(out, "Token Budget: {count} / {limit} tokens ({status})")?;
    let found = if eval.path.is_some() { "Found" } else { "Not Found" };
    section(out, &format!("Evaluation Suite: {found}"), eval.path.clone())?;
    if let Some(schema) = &skill.schema {
        let verdict = if schema.valid { "Passed" } else { "Failed" };
        section(out, &format!("Schema Validation: {verdict}"), schema.errors())?;
    }
    if warnings(&skill.advisory_checks).next().is_some() {
        section(out, "Advisory Checks", warnings(&skill.advisory_checks))?;
    }
    let verdict = if skill.ready { "ready for submission" } else { "needs some work" };
    writeln!(out, "\nOverall Readiness: {verdict}")?;
    if !skill.next_steps.is_empty() {
        let steps = (1..).zip(&skill.next_steps).map(|(number, step)| format!("{number}. {step}"));
        section(out, "\nNext Steps", steps)?;
    }
    writeln!(out)
}

fn warnings(items: &[Item]) -> impl Iterator<Item = String> {
    let warned = items.iter().filter(|item| item.status == Status::Warning);
    warned.map(|item| format!("[{}] {}", item.name, item.summary))
}

fn section(
    out: &mut dyn Write,
    title: &str,
    lines: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    writeln!(out, "{title}")?;
    lines.into_iter().try_for_each(|line| writeln!(out, "   {}", inert(&line)))
}
