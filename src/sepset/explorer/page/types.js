/**
 * What the server sends.
 *
 * @typedef {[number, number]} Point
 * @typedef {"chance" | "number" | "decision" | "utility"} Role
 *
 * @typedef {object} Variable
 * @property {number} id The same through every edit, as are `stateIds`.
 * @property {number[]} stateIds
 * @property {string} name
 * @property {string | null} title
 * @property {string | null} description
 * @property {Role} role
 * @property {boolean} hasBins
 * @property {boolean} isStatic In a dynamic network, whether it has one value for all steps.
 * @property {string[]} states
 * @property {string[]} shown the states as people see them, with those of bins shortened
 * @property {string[]} parents
 * @property {number[]} lags For each parent, how many steps earlier it is.
 * @property {number} x The card's centre.
 * @property {number} y
 * @property {number} width
 * @property {number} height
 *
 * @typedef {{parent: string, child: string, lag: number, isEarly: boolean, route: Point[] | null}} Arc
 * @typedef {"discrete" | "mixed" | "diagram" | "dynamic"} ModelKind
 * @typedef {{name: string, kind: ModelKind, recall?: string | null, lineage: number, revision: number, nodes: Variable[], arcs: Arc[]}} Network
 *
 * @typedef {object} Finding
 * @property {"observed" | "do" | "soft" | "series"} kind
 * @property {number | null} state
 * @property {number[] | null} weights
 * @property {number | null} value
 * @property {(number | null)[] | null} series From step 0 on: a state's place, or a number.
 *
 * @typedef {{steps: number, filtering: boolean, labels: string[]}} Timeline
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
 * @property {Timeline} timeline
 * @property {string[]} unfinished The nodes that have drafts.
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 * @property {boolean} unsaved
 * @property {string | null} table The name of this tab's table of data.
 * @property {Job | null} job
 *
 * @typedef {object} Beliefs
 * @property {[string, number[]][]} marginals
 * @property {number | null} logEvidence Null where it is not known exactly.
 * @property {[string, any][]} [details] What the other faces of cards show.
 * @property {string[]} [sampled] The nodes whose figures are estimates.
 * @property {string[]} [remarks]
 * @property {boolean} [isPartial] Whether its slower figures have to be asked for.
 * @property {number | null} [expectedUtility] Null is minus infinity, here and in all utilities.
 * @property {[string, number[][]][]} [series] By step: the probabilities, or the mean and sd.
 *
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
 * @typedef {{id: string, labels: string[], values: (number | null)[], draft: Draft | null}} Row
 * @typedef {object} Grid
 * @property {number} node
 * @property {string} name
 * @property {number} step The first at which a dynamic network uses this table.
 * @property {number[]} steps Those of all the variable's tables.
 * @property {string} meaning
 * @property {number[]} columnIds
 * @property {string[]} headings
 * @property {string[]} columns
 * @property {number} page
 * @property {number} pages
 * @property {Row[]} rows
 */
export {};
