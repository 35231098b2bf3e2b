// The pages of a report. All its words come as strings in JSON, which Typst never reads as markup.
#let report = json(bytes(sys.inputs.report))
#let px = 0.75pt
#let colour = report.theme.pairs().map(((name, hex)) => (name, rgb(hex))).to-dict()
#let hairline = 0.4pt + colour.border
#let small(body) = text(10.5 * px, colour.muted, body)
#let paper-width = if report.paper == "a4" { 210mm } else { 8.5in }
#let letters = report.title.clusters()
#let short-title = if letters.len() > 85 { letters.slice(0, 84).join() + "…" } else { report.title }

#set document(title: report.title, author: if report.author == "" { () } else { report.author })
// Contextual glyphs for “->” and the like could not be searched for or copied.
#set text(font: "Inter", size: 12.4 * px, fill: colour.text, features: (calt: 0), overhang: false)
#set par(leading: 0.66em)
#set page(
  paper: report.paper,
  margin: (x: (paper-width - report.width * px) / 2, top: 46pt, bottom: 54pt),
  footer: context small(grid(
    columns: (1fr, auto),
    column-gutter: 24pt,
    block(height: 1.1em, clip: true, outset: (top: 3pt), short-title),
    counter(page).display((this, last) => [Page #this of #last], both: true),
  )),
)
#show heading.where(level: 1): it => block(
  above: 22pt, below: 9pt, sticky: true, text(13.5pt, colour.accent, weight: 600, it.body),
)
#show heading.where(level: 2): it => block(
  above: 14pt, below: 7pt, sticky: true, text(10pt, weight: 600, it.body),
)

#let words(it) = if it.style == "heading" {
  heading(level: 2, it.text)
} else if it.style == "lead" {
  block(
    width: 100%, above: 7pt, below: 7pt, inset: (left: 10pt, y: 3pt),
    stroke: (left: 2pt + colour.accent), par(text(11.5pt, it.text)),
  )
} else {
  let minor = it.style in ("note", "caption")
  block(
    above: if minor { 7pt } else { 9pt }, below: 6pt, sticky: it.opens,
    inset: (left: it.inset * px), par(if minor { small(it.text) } else { it.text }),
  )
}

#let tiles(it) = block(
  above: 10pt, below: 4pt, fill: colour.window, radius: 4pt, breakable: false,
  grid(
    columns: it.widths.map(width => width * px),
    inset: (x, y) => (left: 14 * px, top: if y == 0 { 9pt } else { 7pt }, bottom: y * 10pt),
    ..it.items.map(item => small(item.first())),
    ..it.items.map(item => text(it.size * px, weight: 600, item.last())),
  ),
)

#let cells(row, size) = {
  let own = row.cells
  if row.indent > 0 { own.at(0) = pad(left: row.indent * px, own.first()) }
  // A last column of no width holds a row and its note on one page.
  own.push(table.cell(rowspan: if row.note == "" { 1 } else { 2 }, inset: 0pt, none))
  if row.note == "" { return (..own, table.hline(stroke: hairline)) }
  let note = text(size - 0.5pt, colour.muted, row.note)
  let under = table.cell(colspan: row.cells.len(), align: left, inset: (left: 14pt, top: 1pt), note)
  (..own, under, table.hline(stroke: hairline))
}

#let sheet(it) = block(
  above: 7pt, below: 8pt, breakable: not it.stays_whole, inset: (left: it.inset * px),
  {
    set text(it.size * px)
    set par(leading: 0.5em)
    set table.cell(breakable: not it.rows_stay_whole)
    let header(name) = table.cell(align: bottom, text(colour.muted, weight: 600, name))
    table(
      columns: (..it.widths, 0).map(width => width * px),
      align: it.numeric.map(numeric => if numeric { right } else { left }),
      // Words need more room after numbers, which lean toward them.
      inset: it.numeric.enumerate().map(((x, numeric)) => if x == 0 and not numeric {
        (left: 0pt, right: 4 * px, y: 3.4pt)
      } else {
        (left: if numeric { 8 * px } else { 12 * px }, right: 2 * px, y: 3.4pt)
      }),
      stroke: none,
      table.header(..it.headers.map(header), none, table.hline(stroke: 0.6pt + colour.muted)),
      ..it.rows.map(row => cells(row, it.size * px)).flatten(),
    )
    for note in it.footnotes { block(above: 5pt, below: 0pt, small(note)) }
  },
)

#let drawing(it) = block(width: 100%, above: 8pt, below: 8pt, breakable: false, {
  if it.heading != "" { heading(level: 2, it.heading) }
  align(center, image(bytes(it.svg), format: "svg", alt: it.description, width: it.width * px))
  if it.note != "" { block(above: 4pt, par(small(it.note))) }
})

#let pair(it) = block(above: if it.headings.first() == "" { 8pt } else { 14pt }, breakable: false, grid(
  columns: it.figures.map(each => each.width * px),
  column-gutter: 1fr,
  row-gutter: 7pt,
  ..it.headings.filter(each => each != "").map(each => heading(level: 2, each)),
  ..it.figures.map(each => grid.cell(align: bottom, drawing(each))),
))

#let definition(it, leads) = block(
  width: 100%, above: 7pt, below: 5pt, sticky: leads,
  breakable: it.text.len() + it.formula.len() > 800,
  stroke: (top: if it.name == "" { none } else { hairline }),
  inset: (top: if it.name == "" { 1pt } else { 6pt }),
  {
    set text(11 * px)
    set par(leading: 0.55em, spacing: 0.75em)
    let name = text(weight: 600, it.name)
    let meaning = {
      let kind = if it.kind != "" { text(colour.muted, it.kind + ". ") }
      par(if it.is_wide { name + h(1em, weak: true) + sym.zws } + kind + it.text)
      if it.formula != "" { par(text(10.3 * px, font: "DejaVu Sans Mono", it.formula)) }
    }
    if it.is_wide { meaning } else {
      grid(columns: (report.name_width * px, 1fr), pad(right: 8pt, name), meaning)
    }
  },
)

#let body(section) = for (place, (kind, it)) in section.pieces.enumerate() {
  if kind == "Definition" {
    definition(it, section.pieces.at(place + 1, default: (kind,)).first() != kind)
  } else {
    (Words: words, Tiles: tiles, Grid: sheet, Figure: drawing, Pair: pair).at(kind)(it)
  }
}

#let masthead = {
  let size = if letters.len() > 45 { 16pt } else { 21pt }
  block(below: 10pt, par(leading: size / 2, text(size, weight: 600, report.title)))
  block(width: 100%, inset: (bottom: 10pt), stroke: (bottom: hairline), text(colour.muted, report.byline))
}

#let guide = context small(query(heading.where(level: 1)).map(each => box(link(
  each.location(), each.body + sym.space.nobreak + text(colour.text, str(each.location().page())),
))).join(h(1.1em, weak: true) + sym.zws))

// The summary is spaced out if it has the room, and set a little smaller rather than run over.
#let on-one-page(content, spared: 0pt) = layout(page => {
  let room = (width: page.width, height: page.height - spared)
  let at(factor) = block(width: room.width / factor, content)
  let height = measure(at(1)).height
  if height + 110pt < room.height {
    show heading: it => v(22pt, weak: true) + it
    set text(13.2 * px)
    content
  } else {
    let fits(factor) = factor * measure(at(factor)).height <= room.height
    let factor = (1, 0.95, 0.9, 0.85, 0.8).find(fits)
    if factor in (1, none) { content } else { scale(factor * 100%, reflow: true, at(factor)) }
  }
})

#let (first, ..rest) = report.sections
#if first.name != "summary" {
  masthead
  rest = report.sections
} else if first.pieces.all(((kind, _)) => kind == "Words") {
  masthead + body(first) // too little for a page of its own
} else if rest.len() == 1 {
  on-one-page(masthead + body(first) + v(8pt) + body(rest.pop()))
} else {
  let contents = block(width: 100%, inset: (top: 8pt), stroke: (top: hairline), guide)
  place(bottom, float: true, clearance: 10pt, contents)
  on-one-page(masthead + body(first), spared: 48pt)
  pagebreak(weak: true)
}
#for section in rest {
  heading(level: 1, section.title)
  body(section)
}
