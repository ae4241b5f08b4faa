//! Tables: fitted to a terminal, or whole and one row a line for a pipe.

use std::borrow::Cow;

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Row, presets};

use super::text::{escape, wrap};

const GUTTER: usize = 2;
/// The least that the last column needs to be worth reading.
const ROOM_FOR_LAST: usize = 16;

#[derive(Clone, Copy)]
pub struct Column {
    title: &'static str,
    numeric: bool,
    minor: bool,
    clipped: bool,
}

impl Column {
    pub const fn text(title: &'static str) -> Self {
        Self { title, numeric: false, minor: false, clipped: false }
    }

    pub const fn number(title: &'static str) -> Self {
        Self { numeric: true, ..Self::text(title) }
    }

    /// Left out on a terminal too narrow for it.
    pub const fn minor(self) -> Self {
        Self { minor: true, ..self }
    }

    /// Cut short on a terminal, rather than wrapped.
    pub const fn clipped(self) -> Self {
        Self { clipped: true, ..self }
    }
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: impl Into<Vec<Column>>, rows: impl IntoIterator<Item: Into<Vec<String>>>) -> Self {
        let clean = |cell: String| if let Cow::Owned(escaped) = escape(&cell) { escaped } else { cell };
        let rows = rows.into_iter().map(|row| row.into().into_iter().map(clean).collect()).collect();
        Self { columns: columns.into(), rows }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn render(&self, text: &mut String, terminal: Option<u16>) {
        let widest = |(index, column): (usize, &Column)| {
            self.rows.iter().map(|row| row[index].chars().count()).fold(column.title.len(), usize::max)
        };
        let widths: Vec<usize> = self.columns.iter().enumerate().map(widest).collect();
        match terminal {
            Some(width) => self.fit(text, &widths, width),
            None => self.spell_out(text, &widths),
        }
    }

    fn spell_out(&self, text: &mut String, widths: &[usize]) {
        let titles: Vec<String> = self.columns.iter().map(|column| column.title.to_owned()).collect();
        for row in [&titles].into_iter().chain(&self.rows) {
            let mut owed = 0;
            for ((cell, column), width) in row.iter().zip(&self.columns).zip(widths) {
                // One huge cell must not pad every other row to its width.
                let padding = width.min(&60).saturating_sub(cell.chars().take(60).count());
                owed += if column.numeric { padding } else { 0 };
                if !cell.is_empty() {
                    text.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                    text.push_str(cell);
                }
                owed += GUTTER + if column.numeric { 0 } else { padding };
            }
            text.push('\n');
        }
    }

    /// For a terminal too narrow for columns: each row's last cell goes under its others.
    fn stack(&self, text: &mut String, rest: &[usize], last: usize, terminal: u16) {
        for row in &self.rows {
            let head: Vec<&str> = rest.iter().map(|&index| &*row[index]).collect();
            for line in [head.join("  "), format!("  {}", row[last])] {
                *text += &(wrap(line, Some(terminal)) + "\n");
            }
        }
    }

    fn fit(&self, text: &mut String, widths: &[usize], terminal: u16) {
        let mut shown: Vec<usize> = (0..self.columns.len()).collect();
        let fits = |shown: &[usize]| {
            let (last, rest) = shown.split_last().expect("a table has a column that is not minor");
            rest.iter().map(|&index| widths[index] + GUTTER).sum::<usize>() + widths[*last].min(ROOM_FOR_LAST)
                <= terminal.into()
        };
        while !fits(&shown)
            && let Some(place) = shown.iter().rposition(|&index| self.columns[index].minor)
        {
            shown.remove(place);
        }

        let roomy = fits(&shown);
        if let (false, Some((&last, rest @ [_, ..]))) = (roomy, shown.split_last())
            && !self.columns[last].numeric
            && !self.columns[last].clipped
        {
            return self.stack(text, rest, last, terminal);
        }

        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic).set_width(terminal);
        table.set_truncation_indicator("…").set_header(shown.iter().map(|&index| self.columns[index].title));
        let clipped = shown.iter().any(|&index| self.columns[index].clipped);
        for cells in &self.rows {
            // Spaces that do not break let a clipped cell fill its one line.
            let cell = |&index: &usize| match self.columns[index].clipped {
                true => {
                    cells[index].chars().take(terminal.into()).map(|c| if c == ' ' { '\u{a0}' } else { c }).collect()
                }
                false => cells[index].clone(),
            };
            let mut row = Row::from(shown.iter().map(cell));
            if clipped {
                row.max_height(1);
            }
            table.add_row(row);
        }
        for (place, (column, &index)) in table.column_iter_mut().zip(&shown).enumerate() {
            let is_last = place + 1 == shown.len();
            column.set_padding((0, if is_last { 0 } else { GUTTER as u16 }));
            if self.columns[index].numeric {
                column.set_cell_alignment(CellAlignment::Right);
            }
            if roomy && !is_last {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        text.push_str(&table.trim_fmt().replace('\u{a0}', " "));
        text.push('\n');
    }
}
