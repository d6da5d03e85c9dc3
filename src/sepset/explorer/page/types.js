/**
 * What the server sends.
 *
 * @typedef {[number, number]} Point
 *
 * @typedef {object} Variable
 * @property {number} id The same through every edit, as are `stateIds`.
 * @property {number[]} stateIds
 * @property {string} name
 * @property {string | null} title
 * @property {string | null} description
 * @property {string[]} states
 * @property {string[]} shown the states as people see them, with those of bins shortened
 * @property {string[]} parents
 * @property {number} x The card's centre.
 * @property {number} y
 * @property {number} width
 * @property {number} height
 *
 * @typedef {{parent: string, child: string, route: Point[] | null}} Arc
 * @typedef {"discrete" | "mixed" | "diagram" | "dynamic"} ModelKind
 * @typedef {{name: string, kind: ModelKind, lineage: number, revision: number, nodes: Variable[], arcs: Arc[]}} Network
 * @typedef {{kind: "observed" | "do" | "soft", state: number | null, weights: number[] | null}} Finding
 *
 * @typedef {object} Job
 * @property {number} id
 * @property {string} name Its table's.
 * @property {string | null} tab The one that started it.
 * @property {"running" | "held" | "done" | "failed" | "cancelled"} status
 * @property {number} share
 * @property {string[]} messages
 *
 * @typedef {object} View
 * @property {number} revision Rises with every change.
 * @property {string} subject Changes with the numbers or the findings, and so with the answers.
 * @property {Network | null} network Null if the page has it already.
 * @property {[string, Finding][]} findings
 * @property {string[]} unfinished The nodes that have drafts.
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 * @property {boolean} unsaved
 * @property {string | null} table The name of this tab's table of data.
 * @property {Job | null} job
 *
 * @typedef {{marginals: [string, number[]][], logEvidence: number}} Beliefs
 * @typedef {{problem: string, conflict: string[]}} NoBeliefs
 *
 * @typedef {object} Trail
 * @property {boolean} separated
 * @property {string[]} trail Active, or else the shortest of the blocked ones.
 * @property {[string, string][]} reasons Nodes, each with why it is open or blocks.
 * @property {string[]} cut
 * @property {string[]} setAside
 *
 * @typedef {{texts: (string | null)[], fault: string, faulty: boolean[], canScale: boolean}} Draft
 * @typedef {{id: string, labels: string[], values: number[], draft: Draft | null}} Row
 * @typedef {object} Grid
 * @property {number} node
 * @property {string} name
 * @property {string} meaning
 * @property {number[]} columnIds
 * @property {string[]} headings
 * @property {string[]} columns
 * @property {number} page
 * @property {number} pages
 * @property {Row[]} rows
 */
export {};
