//! A data sheet as one page: each study's chart and extremes, beside the machine in the pose that is pointed at.

use std::collections::BTreeMap;

use flatmech_dsl::Placements;
use flatmech_study::Sheet;
use flatmech_study::internal::Caution;
use serde_json::{Value, json};

use crate::page::{describe_params, packed_page};
use crate::view::{LICENCES, Scenery, packed, poses_in};

/// A larger chart could not be read, so only its extremes are shown.
const MOST_CELLS: usize = 2000;
/// An envelope is drawn from about this many poses at most.
const MOST_CORNERS: usize = 30_000;
/// How far the terrain is drawn around the machine, in metres.
const SURROUNDINGS: f64 = 20.0;

/// Each position's path through the grid. A large grid is thinned, and keeps its ends.
fn envelopes(sheet: &Sheet) -> Vec<Value> {
    let thinning = (sheet.rows() as f64 / MOST_CORNERS as f64).powf(1.0 / sheet.shape.len().max(1) as f64).max(1.0);
    let shape = Vec::from_iter(sheet.shape.iter().map(|&count| ((count as f64 / thinning) as usize).max(count.min(2))));
    let rows = sheet.shape.iter().zip(&shape).fold(vec![0], |rows, (&count, &kept)| {
        let places = move || (0..kept).map(move |index| index * (count - 1) / (kept - 1).max(1));
        rows.into_iter().flat_map(|row: usize| places().map(move |place| row * count + place)).collect()
    });
    let envelope = |first: usize| {
        let numbers =
            rows.iter().flat_map(|&row| (first..first + 3).map(move |column| sheet.columns[column][row] as f32));
        json!({ "shape": shape, "points": packed(numbers.map(f32::to_le_bytes)) })
    };
    sheet.positions().map(envelope).collect()
}

/// `page/sheet.js` has the types.
fn describe(sheet: &Sheet) -> Value {
    let (extremes, is_chart) = (sheet.extremes(), sheet.limits.is_some() && sheet.rows() <= MOST_CELLS);
    let cells = Vec::from_iter((0..sheet.titles.len()).map(|column| sheet.cells(column)));
    let shown = extremes.iter().flat_map(|it| [it.least, it.greatest]).chain((0..sheet.rows()).filter(|_| is_chart));
    let rows = shown.map(|row| {
        let point = sheet.is_reached(row).then(|| sheet.point(Some(row)));
        // A study may change the parameters that place the bodies.
        let poses =
            point.map(|point| poses_in(sheet.model(), &Placements::new(sheet.model().checked(), &point), &point));
        let poses = poses.map(|poses| packed(poses.into_iter().map(f32::to_le_bytes)));
        let limit = sheet.limits.as_ref().map(|limits| &limits[row]);
        (
            row.to_string(),
            json!({ "cells": Vec::from_iter(cells.iter().map(|cell| cell(row))), "limit": limit, "poses": poses }),
        )
    });
    json!({
        "name": sheet.name,
        "doc": sheet.doc,
        "titles": sheet.titles,
        "units": Vec::from_iter((0..sheet.titles.len()).map(|column| sheet.unit(column))),
        "shape": sheet.shape,
        "reached": (0..sheet.rows()).filter(|&row| sheet.is_reached(row)).count(),
        "isChart": is_chart && !sheet.shape.is_empty(),
        "marks": sheet.marks(),
        "extremes": Vec::from_iter(extremes.iter().map(|it| [it.column, it.least, it.greatest])),
        "rows": BTreeMap::from_iter(rows),
        "envelopes": envelopes(sheet),
    })
}

/// The sheets must be of one model, and there must be at least one.
pub fn sheet_page(sheets: &[Sheet], warnings: &[Caution]) -> String {
    let (model, start) = (sheets[0].model(), sheets[0].point(None));
    let scenery = Scenery::at(model, &start);
    let data = json!({
        "name": model.name(),
        "doc": model.doc(),
        "warnings": Vec::from_iter(warnings.iter().map(|caution| &caution.text).chain(scenery.warnings())),
        "params": describe_params(model, &start[model.checked().description.layout.param_slots()]),
        "scenery": scenery.to_value(&[[0.0; 3]], SURROUNDINGS),
        "start": packed(scenery.poses_at(&start).into_iter().map(f32::to_le_bytes)),
        "studies": Vec::from_iter(sheets.iter().map(describe)),
        "licences": LICENCES,
    });
    let modules = [
        ("flatmech/sheet", include_str!("../page/sheet.js")),
        ("flatmech/envelope", include_str!("../page/envelope.js")),
    ];
    packed_page(include_str!("../page/sheet.html"), include_str!("../page/sheet.css"), &modules, &data)
}
