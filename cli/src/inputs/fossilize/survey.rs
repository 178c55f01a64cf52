//! A first walk through one archive: what it holds, and whether it is damaged.

use std::fs::File;
use std::io;

use spvguard_calls::fossilize::{
    APPLICATION, LAST_TAG, MODULE, PIPELINE_LAYOUT, RENDER_PASS, SAMPLER, SET_LAYOUT,
};
use spvguard_calls::text::counted;

use super::archive::{Fault, Record};
use super::{PIPELINES, payload, records};
use crate::inputs::{Application, Input, InputReader};

#[derive(Default)]
pub struct Survey {
    /// Those that hold create infos.
    pub records: Vec<Record>,
    pub application: Option<Application>,
    pub has_shader: bool,
}

pub fn survey(reader: &mut InputReader, input: &Input) -> io::Result<Survey> {
    let (mut survey, mut file) = (Survey::default(), File::open(&input.path)?);
    let (mut has_marker, mut has_own, mut has_foreign) = (false, false, false);
    for record in records(input) {
        let record = match record {
            Ok(record) => record,
            Err(fault @ Fault::CutOff(_)) => {
                reader.note(input, fault);
                break;
            }
            Err(fault) => {
                reader.fail(input, fault);
                return Ok(survey);
            }
        };
        let is_pipeline = PIPELINES.iter().any(|it| record.tag == Some(it.0));
        match record.tag {
            _ if record.is_marker() => has_marker = true,
            None => has_foreign = true,
            // These are read later, and their damage shows then.
            Some(MODULE | SAMPLER | SET_LAYOUT | PIPELINE_LAYOUT | RENDER_PASS) => {
                survey.records.push(record)
            }
            Some(_) if is_pipeline => survey.records.push(record),
            // A wrong tag or length in a record that no check needs may hide one that it does.
            Some(tag) => match payload::read(&mut file, record) {
                Ok(bytes) if tag == APPLICATION => {
                    let own = payload::application(&bytes);
                    survey.application = Some(survey.application.take().map_or(own.clone(), |it| it.or(own)));
                }
                Ok(_) => has_foreign |= tag > LAST_TAG,
                Err(error) => reader.fail_record(input, record, &error),
            },
        }
        let is_object = record.tag.is_some() && !record.is_marker();
        let is_shader = is_object && (is_pipeline || record.tag == Some(MODULE));
        (has_own, survey.has_shader) = (has_own || is_object, survey.has_shader || is_shader);
        reader.advance(if is_shader { 0 } else { record.size_in_file() });
    }
    // A driver's cache has only such keys.
    if has_own && has_foreign {
        report_foreign(reader, input);
    }
    match (survey.has_shader, has_marker) {
        (false, true) if input.is_named => reader.note(input, "this Fossilize archive only marks hashes"),
        (false, false) if input.is_named => reader.fail(input, "this Fossilize archive has no shader"),
        _ => {}
    }
    Ok(survey)
}

fn report_foreign(reader: &mut InputReader, input: &Input) {
    let mut newer = 0;
    for record in records(input).flatten().filter(|it| !it.is_marker()) {
        match record.tag {
            None => reader.fail_record(input, record, &io::Error::other("its tag is damaged")),
            Some(tag) => newer += u64::from(tag > LAST_TAG),
        }
    }
    if newer > 0 {
        reader.leave_unchecked(
            input,
            format!("not read: {} of a kind that we do not know", counted(newer, "record")),
        );
    }
}

impl InputReader<'_> {
    pub(super) fn fail_record(&mut self, input: &Input, record: Record, error: &io::Error) {
        self.fail(input, format!("record {:016x} was not checked: {error}", record.hash));
    }
}
