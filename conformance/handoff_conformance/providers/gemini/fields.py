"""The fields of Gemini's request objects, as in the official SDK's types. Each has a snake_case spelling too."""

import re

from handoff_conformance.providers.decoding import Object
from handoff_conformance.providers.reader import names

REQUEST = names("""
    cacheControl cachedContent contents continuationToken generationConfig labels model modelArmorConfig outputConfig
    safetySettings serviceTier store systemInstruction toolConfig tools
""")
GENERATION_CONFIG = names("""
    audioTimestamp audioTranscriptionConfig candidateCount enableAffectiveDialog enableEnhancedCivicAnswers
    frequencyPenalty imageConfig logprobs maxOutputTokens mediaResolution modelConfig modelSelectionConfig
    presencePenalty responseFormat responseJsonSchema responseLogprobs responseMimeType responseModalities
    responseSchema routingConfig seed speechConfig stopSequences temperature thinkingConfig topK topP translationConfig
""")
THINKING_CONFIG = names("includeThoughts thinkingBudget thinkingLevel")
TOOL_CONFIG = names("functionCallingConfig includeServerSideToolInvocations retrievalConfig")
CALLING_CONFIG = names("allowedFunctionNames mode streamFunctionCallArguments")
CONTENT = names("parts role")
PART_DATA = names("""
    audioTranscription codeExecutionResult executableCode fileData functionCall functionResponse inlineData text
    toolCall toolResponse
""")
PART = PART_DATA | names("""
    audioMetadata documentMetadata imageMetadata mediaProcessing mediaResolution partMetadata speechMetadata
    spreadsheetMetadata thought thoughtSignature videoMetadata
""")
MEDIA = names("data displayName fileUri mimeType")
CALL = names("args id name partialArgs willContinue")
RESPONSE = names("id name parts response scheduling willContinue")
TOOL = names("""
    codeExecution computerUse enterpriseWebSearch exaAiSearch fileSearch functionDeclarations googleMaps googleSearch
    googleSearchRetrieval mcpServers parallelAiSearch retrieval urlContext
""")
DECLARATION = names("behavior description name parameters parametersJsonSchema response responseJsonSchema")
# References and the last three are not in the SDK's type, but nothing shows that they are refused.
SCHEMA = names("""
    additionalProperties anyOf default defs description enum example format items maxItems maxLength maxProperties
    maximum minItems minLength minProperties minimum nullable pattern properties propertyOrdering ref required title
    type $defs $ref allOf not oneOf
""")


def camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name)


def in_camel_case(holder: Object) -> Object:
    return {camel_case(key): value for key, value in holder.items()}
