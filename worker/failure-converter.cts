// CommonJS, because Temporal loads it with require().
import common = require('@temporalio/common');

/** Moves failures' messages and stack traces into payloads, where the codec seals them. */
export = { failureConverter: new common.DefaultFailureConverter({ encodeCommonAttributes: true }) };
